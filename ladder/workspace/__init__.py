"""Snapshots, a trial's changes, and the sandbox."""
