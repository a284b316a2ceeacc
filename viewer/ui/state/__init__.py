"""The state that all panes observe: the selection, the time in view and the colouring."""
