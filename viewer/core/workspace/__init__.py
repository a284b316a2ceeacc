"""What is open: runs, their parts as they are read, sweeps, and ways to point at things in them."""
