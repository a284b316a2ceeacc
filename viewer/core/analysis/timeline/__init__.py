"""What the timeline needs to paint a part at the screen's resolution."""
