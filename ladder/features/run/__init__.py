"""`ladder run`."""
