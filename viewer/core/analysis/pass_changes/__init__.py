"""What a compiler pass changed in a function."""
