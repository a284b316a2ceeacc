"""The synthetic run behind `--demo`."""
