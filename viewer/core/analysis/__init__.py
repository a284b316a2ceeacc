"""Pure functions from one part of a trace to figures and tables."""
