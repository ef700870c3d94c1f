"""`ladder tune`."""
