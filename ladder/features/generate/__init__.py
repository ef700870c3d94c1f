"""`ladder generate`."""
