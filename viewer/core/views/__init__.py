"""Saved views: what was open and where the user stood, as a file."""
