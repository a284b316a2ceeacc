"""The conclusions: why a run took as long as it did, why a gap is there, and what cannot be true."""
