"""The trials of one search, as its `trials.csv` lists them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.core.model.arrays import Flags, Floats, Ints, offsets_of
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.notes import Note
from viewer.core.model.sweep import Sweep
from viewer.core.model.timed_cases import Repeats, TimedCases


class SearchProgress(NamedTuple):
    """What shows from outside whether a search has moved on."""

    file_stamp: tuple[int, ...] = ()
    is_running: bool = False
    most_trials: int | None = None
    """Beside the base. It is known only while the search runs."""


@dataclass(frozen=True, eq=False, repr=False)
class TrialSweep(TimedCases):
    """A row for each run of the command, in run order. Every cell is text from a file, and nothing here runs any."""

    file: Path
    number: Ints
    """The base is trial 0."""
    time_ns: Ints
    """NONE where the run did not count."""
    status: Text
    cause: Text
    origin: Text
    simulated: Text
    capture: Text
    edits: Text
    """JSON, as in the file."""
    settings: Mapping[str, Text]
    """Each parameter's value in effect, which is empty where nothing set it."""
    is_chosen: Flags
    """Whether it is of the trial that the search recommends."""
    progress: SearchProgress
    notes: tuple[Note, ...] = ()
    repeats: Repeats | None = None

    format = "npuscope tune"

    def __len__(self) -> int:
        return len(self.number)

    def __repr__(self) -> str:
        return f"<TrialSweep {self.file}: {len(self)} runs>"

    @property
    def files(self) -> tuple[str, ...]:
        return (str(self.file),)

    @cached_property
    def duration_us(self) -> Floats:
        return np.where(self.time_ns > 0, self.time_ns / 1000, np.nan)

    @cached_property
    def is_simulated(self) -> bool:
        return bool(self.simulated.equals("true").any())

    @property
    def base(self) -> int | None:
        """The base's row. An export of some trials may lack it."""
        return self.row_of(0)

    @property
    def best(self) -> int | None:
        """The trial to use. Where times are noisy, the search may prefer a simpler one to the fastest."""
        return next(iter(self.fastest(1, self.is_chosen).tolist() or self.fastest(1).tolist()), None)

    def fastest(self, count: int | None = None, among: Flags | None = None) -> Ints:
        """Of equals, the recommended trial comes first."""
        rows = super().fastest(None, among)
        return rows[np.lexsort((~self.is_chosen[rows], self.time_ns[rows]))][:count]

    def row_of(self, number: int) -> int | None:
        return next(iter(np.flatnonzero(self.number == number).tolist()), None)

    @cached_property
    def by_case(self) -> TrialSweep:
        """A row for each trial, by number: its run with the lower median time, or one that did not count."""
        by_time = np.lexsort((self.time_ns, self.number))  # a run that did not count comes first
        counts = np.unique(self.number, return_counts=True)[1]
        start = offsets_of(counts)[:-1]
        least, median, most = (by_time[start + offset] for offset in (0, (counts - 1) // 2, counts - 1))
        rows = np.where(self.is_measured[least], median, least)
        repeats = Repeats(counts, self.duration_us[least], self.duration_us[most]) if (counts > 1).any() else None
        settings = {name: column.take(rows) for name, column in self.settings.items()}
        return replace(take_rows(self, rows), settings=settings, repeats=repeats)


AnySweep = Sweep | TrialSweep
