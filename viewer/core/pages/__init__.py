"""What npuscope has to say, as documents that the window, the terminal and HTML can each render."""
