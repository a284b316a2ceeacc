"""The dumps that the PyPTO compilers write around each pass."""
