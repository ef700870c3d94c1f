"""Self-contained pages for a report and a comparison."""
