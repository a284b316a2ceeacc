"""Slow work, kept off the GUI thread and out of its way."""
