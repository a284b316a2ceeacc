"""The dependency graph pane."""
