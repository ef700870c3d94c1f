"""Users' YAML, JSON and tables, as plain data."""
