"""The results database. The only SQL."""
