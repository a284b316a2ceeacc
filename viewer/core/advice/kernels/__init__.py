"""Rules for the kernels of a profile."""
