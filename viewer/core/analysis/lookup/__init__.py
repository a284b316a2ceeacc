"""Finds tasks by text, by tensor or by filter, and the reason for an edge between two."""
