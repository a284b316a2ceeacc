"""Tuner sweeps."""
