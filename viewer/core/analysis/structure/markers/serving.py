"""The steps of an inference server, from its annotations."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.markers.ranges import Marks
from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, min_by

_PHASE_GROUPS = {"is_prefill": Phase.PREFILL, "is_decode": Phase.DECODE, "is_mixed": Phase.MIXED}


@dataclass(frozen=True, eq=False)
class ServingSteps:
    """A server's annotated steps, in time order. Each lasts until the next, as sampling often follows its range."""

    start_ns: Ints
    phase: Ints
    tokens: Ints
    """Both are NONE where no annotation says."""

    @staticmethod
    def of(marks: Marks) -> ServingSteps:
        """Ranges inside another are the same step, and the outermost that says something counts."""
        names = marks.calls.runtime.markers
        ranges = marks.ranges(*names.serving_steps)
        said = np.array([_said_by(name, names.serving_steps) for name in ranges.name.values], np.int64).reshape(-1, 2)
        order = np.lexsort((-ranges.end_ns, ranges.start_ns))
        start_ns, (phase, tokens) = ranges.start_ns[order], said[ranges.name.ids[order]].T
        opens = start_ns >= np.append(NO_TIME, np.maximum.accumulate(ranges.end_ns[order]))[:-1]
        step, count = np.cumsum(opens) - 1, int(opens.sum())

        def first_known(values: Ints) -> Ints:
            known = np.flatnonzero(values >= 0)
            first = min_by(step[known], known, count, len(values))
            return gather(values, np.where(first < len(values), first, NONE), NONE)

        return ServingSteps(start_ns[opens], first_known(phase), first_known(tokens))

    def __len__(self) -> int:
        return len(self.start_ns)

    def at(self, time_ns: Ints) -> Ints:
        return np.searchsorted(self.start_ns, time_ns, "right") - 1


def _said_by(annotation: str, patterns: tuple[str, ...]) -> tuple[int, int]:
    """Its phase and its tokens."""
    match = next(filter(None, (re.search(pattern, annotation) for pattern in patterns)))
    said = {group: text for group, text in match.groupdict().items() if text is not None}
    if "prefill" in said:
        prefill, decode = int(said["prefill"]), int(said["decode"])
        phase = Phase.MIXED if prefill and decode else Phase.PREFILL if prefill else Phase.DECODE if decode else NONE
        return phase, prefill + decode
    return next((phase for group, phase in _PHASE_GROUPS.items() if group in said), NONE), int(said.get("tokens", NONE))
