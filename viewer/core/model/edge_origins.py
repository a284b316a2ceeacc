"""Why the runtime drew each edge, where it says so itself."""

from dataclasses import dataclass

from viewer.core.model.arrays import Ints
from viewer.core.model.columns import Text


@dataclass(frozen=True, eq=False)
class EdgeOrigins:
    """Where the edges came from, one row per recorded edge. Two tasks may have several."""

    source: Ints
    target: Ints
    origin: Text
    """`explicit`; `creator`, for the task that allocated a buffer; or `tensormap`, for one that wrote the same part."""
    position: Ints
    """The argument of the target that it is for, or NONE."""
