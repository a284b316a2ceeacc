"""What a task's step is when it belongs to none of the captured steps."""

BEFORE_FIRST_STEP = -2
"""The step of a task that was launched before the first one began. Like NONE, it is negative, and so no step."""
