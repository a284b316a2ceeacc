"""`tune`: runs a command again and again with other settings, to find the fastest."""
