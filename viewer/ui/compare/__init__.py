"""The view that sets one run against another."""
