"""Infers a model's structure from the repeats in its kernels. Start with `inferring.py`."""
