"""`ladder history`."""
