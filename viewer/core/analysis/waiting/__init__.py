"""Why the cores of a task graph stood idle."""
