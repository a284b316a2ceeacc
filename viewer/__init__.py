"""A desktop trace viewer for people who tune kernels and models on Ascend NPUs.

The names in `__all__` are the public API. Every other module may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from viewer.api import (
        NpuscopeError,
        Trace,
        advise,
        bound_of,
        bounds,
        check,
        cluster,
        compare,
        export,
        graph_stats,
        load,
        query,
        summary,
        sweep,
        table,
        tune,
        whatif,
    )

__all__ = [
    "NpuscopeError",
    "Trace",
    "advise",
    "bound_of",
    "bounds",
    "check",
    "cluster",
    "compare",
    "export",
    "graph_stats",
    "load",
    "query",
    "summary",
    "sweep",
    "table",
    "tune",
    "whatif",
]


def __getattr__(name: str) -> object:
    """Import the API on first use, so that `--help` and the parsing workers start without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("viewer.api"), name)


def __dir__() -> list[str]:
    return __all__
