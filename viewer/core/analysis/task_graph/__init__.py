"""The shape of a task graph: its order, its batches, what reaches what, and how short it could be."""
