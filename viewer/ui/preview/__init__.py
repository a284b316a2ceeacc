"""The view of a capture that is still loading."""
