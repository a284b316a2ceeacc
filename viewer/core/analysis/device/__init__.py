"""A profile's device over time: what overlaps, and the figures beside each task."""
