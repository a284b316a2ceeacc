"""What changes the state on behalf of the panes and the menus: opening, navigating and aligning."""
