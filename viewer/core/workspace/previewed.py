"""What is shown of a capture while it loads. It can be drawn and summed up, and concludes nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.task_graph.floors import CoreLoad
from viewer.core.checks.findings import Races, Report
from viewer.core.messages import N_
from viewer.core.model.part import Part
from viewer.core.readers.plan import PartPlan
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.interval_tracks import IntervalTrack
from viewer.core.workspace.previews import Loading, Preview, previewing
from viewer.core.workspace.run import Run

_PAINTED = (
    "outline", "slices_by_pixel", "activity", "pipe_activity", "concurrency", "extent_ns", "batch_starts",
    "names", "families", "names_a_wait",
)  # fmt: skip


class PreviewAnalyses(Analyses):
    """Has no schedule, replay, structure or loads, and so none of the analyses that follow from those."""

    @property
    def _is_scheduled(self) -> bool:
        return False

    @cached_property
    def network(self) -> None:
        return None

    @cached_property
    def structure(self) -> None:
        return None

    @cached_property
    def core_loads(self) -> list[CoreLoad]:
        return []


class PreviewedPart(AnalysedPart):
    def __init__(self, run: Run, part: Part) -> None:
        super().__init__(run, part)
        self.analyses = PreviewAnalyses(part)

    def prepared(self) -> "PreviewedPart":
        """With only what painting needs worked out."""
        for name in _PAINTED:
            getattr(self, name)
        _ = (self.part.executions, self.part.links.touching(0))
        return self

    @cached_property
    def report(self) -> Report:
        return Report((), (), Races.UNCHECKED, caveat=N_("Still loading"))

    @cached_property
    def interval_tracks(self) -> list[IntervalTrack]:
        return []


@dataclass(frozen=True, eq=False)
class PreviewedRank:
    """One rank, as far as it has been read."""

    plan: PartPlan
    parts: tuple[PreviewedPart, ...]
    loading: Loading | None
    """None once nothing is left but to analyse it."""

    @property
    def run(self) -> Run:
        return self.parts[0].run


def previewing_first_rank(show: Callable[[PreviewedRank], object]) -> AbstractContextManager[None]:
    """Of all that this thread reads meanwhile, it keeps to one rank, so that the user is not moved about."""
    first: PartPlan | None = None

    def prepare(preview: Preview[Run]) -> None:
        nonlocal first
        first = first or preview.plan
        if preview.plan is first:
            parts = tuple(PreviewedPart(preview.run, part).prepared() for part in preview.parts)
            show(PreviewedRank(first, parts, preview.loading))

    return previewing(prepare)
