"""A PyPTO kernel's tiles: what they are, which source line set them, and what else would fit."""
