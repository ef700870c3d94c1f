"""`ladder regrade`."""
