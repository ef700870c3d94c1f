"""`ladder init`."""
