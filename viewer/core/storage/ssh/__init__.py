"""Reads files on another machine, through the user's own `ssh`."""
