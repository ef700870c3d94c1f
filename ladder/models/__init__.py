"""One request to an API, a file per provider, and the only retry logic."""
