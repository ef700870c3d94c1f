"""`ladder reserve`, `ladder promote` and `ladder accept`."""
