"""`ladder import`."""
