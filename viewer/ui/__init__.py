"""The Qt window. Panes share one `ViewState` and never call each other."""
