"""`ladder freeze`."""
