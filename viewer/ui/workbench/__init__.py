"""What stands around the views: their tabs, the list of runs, the start screen and the status bar."""
