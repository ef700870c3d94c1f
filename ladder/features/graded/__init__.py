"""Trials as a table of graded rows, from the store or from another tool's results."""
