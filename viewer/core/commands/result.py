"""What a command answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from viewer.core.pages.page import Page


@dataclass(frozen=True)
class Result:
    """An answer in its two forms. Only the one that is asked for is worked out."""

    document: Callable[[], dict[str, Any]]
    """What `--json` prints, and the API returns."""
    page: Callable[[], Page]
