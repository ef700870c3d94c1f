"""Records drawn as Markdown, JUnit, HTML and exports. Nothing here reads a store or a lock."""
