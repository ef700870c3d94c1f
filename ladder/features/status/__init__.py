"""`ladder status`, and the report that `run` and `regrade` return too."""
