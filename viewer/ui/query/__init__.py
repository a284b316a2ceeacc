"""The Query view: SQL over everything that is open."""
