"""How near each kernel comes to what its device can do."""
