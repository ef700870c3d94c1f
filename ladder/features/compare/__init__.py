"""`ladder compare`."""
