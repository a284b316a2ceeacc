"""The What-if view: changes to a run, and what a replay predicts."""
