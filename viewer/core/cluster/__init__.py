"""Joins the records of a job's ranks, and says which is slow. Start with `cluster.py`."""
