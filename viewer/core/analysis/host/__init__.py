"""The host's calls, and the tasks that they launched."""
