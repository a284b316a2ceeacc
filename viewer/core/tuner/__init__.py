"""Tuner sweeps: many timed tilings, or *cases*, of one or more matmul problems."""
