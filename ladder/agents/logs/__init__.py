"""Agents' saved logs, read into transcripts."""
