"""A model of what another tile, or another merge count, would do to a task graph."""
