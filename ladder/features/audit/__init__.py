"""`ladder audit`."""
