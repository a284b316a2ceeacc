"""The main window, and the two ways to start it: for a person, or unattended."""
