"""Files to traces. `registry` states what a reader owes its callers."""
