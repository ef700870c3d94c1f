"""`ladder dry-run`."""
