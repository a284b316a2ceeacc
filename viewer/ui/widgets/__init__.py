"""Building blocks that several panes use."""
