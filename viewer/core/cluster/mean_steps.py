"""Each rank's mean step, in pieces that add up to it."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from viewer.core.cluster.figures import Figures, RankFigure
from viewer.core.model.arrays import Floats, Ints


class StepPiece(Enum):
    COMPUTING = auto()
    COMMUNICATING = auto()
    WAITING = auto()
    """For other ranks. It is an estimate: all of the wait that the exposed communication has room for."""
    IDLE = auto()


@dataclass(frozen=True, eq=False)
class MeanSteps:
    members: Ints
    """Those whose times are known, rising."""
    pieces_ns: dict[StepPiece, Floats]
    """In the order of `members`."""

    @staticmethod
    def of(figures: Figures) -> "MeanSteps":
        computing_ns, exposed_ns, free_ns, waited_ns = map(
            figures.mean_ns, (RankFigure.COMPUTING, RankFigure.EXPOSED, RankFigure.FREE, RankFigure.WAITED)
        )
        members = np.flatnonzero(computing_ns + exposed_ns + free_ns > 0)  # NaN is not
        waiting_ns = np.minimum(np.nan_to_num(waited_ns), exposed_ns)
        pieces_ns = computing_ns, exposed_ns - waiting_ns, waiting_ns, free_ns
        return MeanSteps(members, {piece: ns[members] for piece, ns in zip(StepPiece, pieces_ns, strict=True)})

    def of_member(self, member: int) -> dict[StepPiece, float]:
        place = np.searchsorted(self.members, member)
        return {piece: float(times_ns[place]) for piece, times_ns in self.pieces_ns.items()}

    def of_job(self) -> dict[StepPiece, float]:
        """The mean over the ranks. Empty if no rank's times are known."""
        return {piece: float(times_ns.mean()) for piece, times_ns in self.pieces_ns.items() if len(times_ns)}
