"""Advice on a whole job, priced by one replay of all its ranks."""
