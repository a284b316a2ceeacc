"""Two runs against each other, with every nanosecond of the difference given to a named cause."""
