"""The two shapes that every profiler file is brought to: a table of kernels, and a timeline to draw them in."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints
from viewer.core.model.columns import Text
from viewer.core.model.communication import Communication
from viewer.core.model.components import Components
from viewer.core.model.kernels import Kernels
from viewer.core.model.part import Chip
from viewer.core.model.timeline import Counter, EventIndex, Lane, Links, Slices
from viewer.core.readers.msprof.task_types import engine_of
from viewer.core.readers.previews import Loading

HARDWARE, COMMUNICATION = "Ascend Hardware", Message("Communication")
ONLY_KERNELS = Loading(N_("The host's lanes are still loading."), has_all_kernels=True)
_NO_ID = 0xFFFFFFFF


@dataclass(frozen=True, eq=False)
class KernelRows:
    name: Text
    op_type: Text
    engine: Text
    start_ns: Ints
    end_ns: Ints
    """Where the starts are lost they are NO_TIME, and an end is still its start plus the duration."""
    kernels: Kernels
    components: Components
    chip: Chip = field(default_factory=Chip)

    def __len__(self) -> int:
        return len(self.start_ns)

    @property
    def has_starts(self) -> bool:
        return bool((self.start_ns != NO_TIME).all())

    @staticmethod
    def without_counters(name: Text, task_type: Text, start_ns: Ints, end_ns: Ints, kernels: Kernels) -> KernelRows:
        """Rows as the runtime describes them, by a task type in place of an engine."""
        count = len(name)
        nothing = Components.unknown(count)
        return KernelRows(name, Text.repeat("", count), task_type.map(engine_of), start_ns, end_ns, kernels, nothing)


@dataclass(frozen=True, eq=False)
class DeviceTimeline:
    """One device's timeline, with the host's, before its tasks are settled."""

    lanes: tuple[Lane, ...]
    slices: Slices
    candidates: Ints
    """The slices that a row of a kernel table could be."""
    described: KernelRows
    """What this source knows of each candidate."""
    is_work: Flags
    """Which candidates are tasks if there is no kernel table."""
    counters: tuple[Counter, ...] = ()
    links: Links = field(default_factory=Links.none)
    events: EventIndex | None = None
    communication: Communication | None = None


def with_starts_if_any(
    table: KernelRows | None, timeline: DeviceTimeline | None
) -> tuple[KernelRows | None, DeviceTimeline | None]:
    """Rows are joined to a timeline by their starts, so one of the two that has lost them must give way."""
    if table is None or timeline is None:
        return table, timeline
    if not timeline.described.has_starts:
        return table, None
    return table if table.has_starts else None, timeline


def known_ids(ids: Ints) -> Ints:
    return np.where(ids == _NO_ID, NONE, ids)
