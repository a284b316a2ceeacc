"""Figures that the PyPTO compiler gives about a graph that it built."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class HealthReport:
    figures: dict[str, Any]
    """Under the compiler's own names. A value may be a list, or hold further figures."""
