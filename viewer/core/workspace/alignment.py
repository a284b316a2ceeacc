"""Puts runs on one time axis, by choosing the moment on each one's own clock that is shown as zero."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from viewer.core.analysis.scope import hull
from viewer.core.messages import _
from viewer.core.model.arrays import Ints
from viewer.core.model.builder import in_start_order
from viewer.core.model.part import Part
from viewer.core.workspace.analysed import AnalysedPart, PartKey


@dataclass(frozen=True)
class Start:
    """The first slice of all."""

    def time_in(self, parts: Sequence[AnalysedPart]) -> int | None:
        captured_ns = hull(part.captured_ns for part in parts)
        return captured_ns[0] if captured_ns else None

    def __str__(self) -> str:
        return _("the start")


@dataclass(frozen=True)
class FirstTask:
    """Where the device's work begins, which may be long after the profiler's."""

    def time_in(self, parts: Sequence[AnalysedPart]) -> int | None:
        span_ns = hull(analysed.work_ns for analysed in parts)
        return span_ns[0] if span_ns else None

    def __str__(self) -> str:
        return _("the first task")


@dataclass(frozen=True)
class Step:
    """The first task of the step of this number. A run that has none takes the step at this position."""

    number: int
    position: int

    def time_in(self, parts: Sequence[AnalysedPart]) -> int | None:
        extents = [analysed.analyses.step_extents for analysed in parts]
        numbers = sorted({step for steps in extents for step in steps})
        if self.number not in numbers and self.position >= len(numbers):
            return None
        number = self.number if self.number in numbers else numbers[self.position]
        return min(steps[number][0] for steps in extents if number in steps)

    def __str__(self) -> str:
        return _("start of step {number}").format(number=self.number)


@dataclass(frozen=True)
class Occurrence:
    """The start of, say, the third slice of some name. It is sought first in the part of the same name."""

    part: str
    name: str
    is_task: bool
    """A kernel and the host's call to it may share a name."""
    position: int

    @staticmethod
    def of(part: Part, slice_row: int) -> Occurrence:
        name, is_task = part.slices.name[slice_row], bool(part.slices.task[slice_row] >= 0)
        return Occurrence(part.name, name, is_task, int((_namesakes(part, name, is_task) == slice_row).argmax()))

    def time_in(self, parts: Sequence[AnalysedPart]) -> int | None:
        for analysed in sorted(parts, key=lambda analysed: analysed.part.name != self.part):
            rows = _namesakes(analysed.part, self.name, self.is_task)
            if self.position < len(rows):
                return int(analysed.part.slices.start_ns[rows[self.position]])
        return None

    def __str__(self) -> str:
        return f"{self.name} #{self.position + 1}"


@dataclass(frozen=True)
class Moment:
    """A time on one part's own clock."""

    time_ns: int

    def time_in(self, parts: Sequence[AnalysedPart]) -> int | None:
        return self.time_ns

    def __str__(self) -> str:
        return _("the same moment")


Anchor = Start | FirstTask | Step | Occurrence | Moment


def _namesakes(part: Part, name: str, is_task: bool) -> Ints:
    rows = np.flatnonzero(part.slices.name.equals(name))
    return in_start_order(part.slices, rows[(part.slices.task[rows] >= 0) == is_task])


@dataclass(frozen=True)
class Alignment:
    anchor: Anchor = FirstTask()
    moves_parts_apart: bool = False
    """Each part finds the anchor for itself. Otherwise the parts of a run keep their shared clock."""
    origins_ns: Mapping[PartKey, int] = field(default_factory=dict)
    """A whole run's is under the empty name. Once set it stays, so that reading another rank moves nothing."""
    lacking: tuple[PartKey, ...] = ()
    """The runs or parts whose origin is not the anchor, as they have no such moment."""
    clock_offsets_ns: Mapping[PartKey, int] = field(default_factory=dict)
    """How far a part's clock is ahead of its run's."""

    def origin_ns(self, part: AnalysedPart) -> int:
        return self.origins_ns.get(self._mover(part), 0) + self._offset_ns(part)

    def with_clock_offsets(self, run_key: str, offsets_ns: Mapping[str, int]) -> Alignment:
        """This alignment with a run's clock offsets, by part. The run has to find its origin anew."""
        added = {(run_key, name): offset_ns for name, offset_ns in offsets_ns.items()}
        without = self.forgetting(run_key)
        return replace(without, clock_offsets_ns={**without.clock_offsets_ns, **added})

    def zero_in_words(self, part: AnalysedPart) -> str:
        """What the axis calls zero. Empty while that is where anyone would expect it."""
        is_usual = self.anchor == FirstTask()
        if self._mover(part) in self.lacking and not is_usual:  # with no task, anyone would expect the start
            return _("Not aligned")
        if is_usual and not self.moves_parts_apart and part.key in self.clock_offsets_ns:
            return _("Clocks corrected")
        return "" if is_usual else f"0 = {self.anchor}"

    def covering(self, parts: Sequence[AnalysedPart]) -> Alignment:
        """This alignment with an origin for each part that has none yet: the anchor, or failing that its start."""
        return self._placing(parts, partial(self._time_of, Start()))

    def moved_to(self, anchor: Anchor, moves_parts_apart: bool, parts: Sequence[AnalysedPart]) -> Alignment:
        """This alignment with another anchor. Runs or parts that lack it stay where they are."""
        moved = Alignment(anchor, moves_parts_apart, clock_offsets_ns=self.clock_offsets_ns)
        return moved._placing(parts, lambda moving: self.origin_ns(moving[0]) - moved._offset_ns(moving[0]))

    def forgetting(self, run_key: str) -> Alignment:
        origins_ns = {mover: ns for mover, ns in self.origins_ns.items() if mover[0] != run_key}
        lacking = tuple(mover for mover in self.lacking if mover in origins_ns)
        offsets_ns = {part: ns for part, ns in self.clock_offsets_ns.items() if part[0] != run_key}
        return replace(self, origins_ns=origins_ns, lacking=lacking, clock_offsets_ns=offsets_ns)

    def _placing(
        self, parts: Sequence[AnalysedPart], otherwise: Callable[[Sequence[AnalysedPart]], int | None]
    ) -> Alignment:
        origins_ns, lacking = dict(self.origins_ns), list(self.lacking)
        for mover, moving in self._by_mover([part for part in parts if part.captured_ns]).items():
            if mover in origins_ns:
                continue
            time_ns = self._time_of(self.anchor, moving)
            if time_ns is None:
                time_ns = otherwise(moving)
                lacking.append(mover)
            origins_ns[mover] = time_ns or 0
        return replace(self, origins_ns=origins_ns, lacking=tuple(lacking))

    def _time_of(self, anchor: Anchor, parts: Sequence[AnalysedPart]) -> int | None:
        """On the run's clock."""
        time_ns = anchor.time_in(parts)
        if time_ns is None or not any(map(self._offset_ns, parts)):
            return time_ns
        return time_ns - self._offset_ns(next(part for part in parts if anchor.time_in([part]) == time_ns))

    def _offset_ns(self, part: AnalysedPart) -> int:
        return 0 if self.moves_parts_apart else self.clock_offsets_ns.get(part.key, 0)

    def _mover(self, part: AnalysedPart) -> PartKey:
        return part.key if self.moves_parts_apart else (part.run.key, "")

    def _by_mover(self, parts: Sequence[AnalysedPart]) -> dict[PartKey, list[AnalysedPart]]:
        by_mover: dict[PartKey, list[AnalysedPart]] = {}
        for part in parts:
            by_mover.setdefault(self._mover(part), []).append(part)
        return by_mover
