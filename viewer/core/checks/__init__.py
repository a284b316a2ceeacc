"""The dependency rules. `registry` lists and runs them."""
