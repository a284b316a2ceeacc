"""Rules for a host that keeps the device waiting."""
