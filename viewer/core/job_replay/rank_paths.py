"""Moved to the model."""

from viewer.core.model.rank_paths import *  # noqa: F403
