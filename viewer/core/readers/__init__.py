"""Files to parts. Start with `scan`; `reader` states what each reader owes it."""
