"""Predicts a run with something changed."""
