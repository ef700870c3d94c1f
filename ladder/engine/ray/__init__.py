"""Plays and grades trials on a Ray cluster."""
