"""The view of a trace: its headline, and its panes in docks."""
