"""What to change, ranked by the time that it would save."""
