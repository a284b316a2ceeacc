"""The command line. Only the window and `screenshot` import Qt."""
