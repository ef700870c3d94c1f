"""One report record, drawn as terminal text, JSON, Markdown, JUnit and HTML."""
