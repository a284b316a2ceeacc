"""Zip and tar archives, as trees of files."""
