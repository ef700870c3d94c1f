"""Task and workspace to steps, a file per kind."""
