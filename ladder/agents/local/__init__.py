"""A small model on this machine's CPU."""
