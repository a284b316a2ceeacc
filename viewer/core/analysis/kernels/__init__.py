"""What each kernel is, and what limits it."""
