"""Rules for a task graph on cores."""
