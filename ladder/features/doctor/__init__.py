"""`ladder doctor`."""
