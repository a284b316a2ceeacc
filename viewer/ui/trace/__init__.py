"""The view of a trace: its panes in docks, under a toolbar."""
