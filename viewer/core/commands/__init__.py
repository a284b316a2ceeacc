"""A module for each command that the command line and the API share."""
