"""`ladder show`."""
