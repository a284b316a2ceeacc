"""Replays a run, as it was or with something changed. Start with `network.py`."""
