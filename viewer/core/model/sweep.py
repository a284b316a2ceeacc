"""The sweep: every case read from some tuner files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viewer.core.model.arrays import Floats, number_rows, offsets_of, run_starts, turns
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.notes import Note
from viewer.core.model.tiling import Tiling, kind_of, tiling_of
from viewer.core.model.timed_cases import Repeats, TimedCases, numbers_in

DURATION = "task_duration(us)"
FIXED_FIELDS = ("case_id", DURATION, "device_id", "operation", "description", "m", "n", "k", "A", "B", "C")
TILE_FIELDS = Tiling._fields
OUTCOME_FIELDS = ("Bytes", "Flops", "Flops/Byte", "GB/s", "GFLOPs", "Disposition", "Status", "Problem")
"""Columns of cutlass_profiler that describe how a case went, not what it is."""

Cells = Mapping[str, Text]
"""Columns by mstuner's names. All fixed and tile fields are there; any other is an extra."""


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(TimedCases):
    """A tuner's cases, in run order. Cells stay text, spelled as mstuner spells them, so an export is exact."""

    cells: Cells
    source: Text
    """The file that each case is from."""
    tool: Text
    """`mstuner` or `cutlass`, per case."""
    format: str = "mstuner"
    files: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    repeats: Repeats | None = None

    def __len__(self) -> int:
        return len(self.source)

    def __repr__(self) -> str:
        return f"<Sweep {self.format}: {len(self)} cases>"

    def text(self, field: str) -> Text:
        """An extra that no case has reads as empty."""
        return self.cells[field] if field in self.cells else Text.repeat("", len(self))

    def ran_on_gpu(self, case: int) -> bool:
        return self.tool[case] == "cutlass"

    def numbers(self, field: str) -> Floats:
        """A field's values, NaN where the cell is no number."""
        return numbers_in(self.text(field))

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """The further fields, in the tuner's order. UTF-8 bytes sort as their characters do."""
        return tuple(sorted(set(self.cells) - {*FIXED_FIELDS, *TILE_FIELDS}))

    @cached_property
    def duration_us(self) -> Floats:
        """Each case's duration. NaN where not measured, which the tuner writes as zero."""
        written = self.numbers(DURATION)
        return np.where(written > 0, written, np.nan)

    @cached_property
    def kind(self) -> Text:
        return self.cells["description"].map(kind_of).or_else(self.text("op_class"))

    @cached_property
    def tflops(self) -> Floats:
        """Each case's TFLOPS. NaN where the time or the work is unknown."""
        m, n, k = map(self.numbers, "mnk")
        operations = 2 * m * n * k * np.nan_to_num(self.numbers("batch_count"), nan=1)
        # This kind's groups add up to m rather than k.
        other_work = self.kind.where(lambda kind: kind.removeprefix("08_") == "grouped_matmul") & (m != k)
        return np.where((operations > 0) & ~other_work, operations / self.duration_us / 1e6, np.nan)

    @cached_property
    def by_case(self) -> Sweep:
        """This sweep with one row, of the median duration, for a case that several runs of the tuner timed."""
        fields = [field for field in self.cells if field not in ("case_id", DURATION, *TILE_FIELDS, *OUTCOME_FIELDS)]
        alike = number_rows(self.tool.ids, *(self.cells[field].ids for field in fields))[0]
        begins_a_run = run_starts(self.source.ids) | (np.diff(self.numbers("case_id"), prepend=np.nan) <= 0)
        case, firsts = number_rows(alike, turns(number_rows(alike, np.cumsum(begins_a_run))[0]))
        if len(firsts) == len(self):
            return self
        by_time = np.lexsort((self.duration_us, case))  # NaN sorts last
        start, count = offsets_of(np.bincount(case))[:-1], np.bincount(case[self.is_measured], minlength=len(firsts))
        last = (count - 1).clip(min=0)
        places = (by_time[start + offset][np.argsort(firsts)] for offset in (0, last // 2, count // 2, last))
        least, lower, upper, most = places
        median_us = (self.duration_us[lower] + self.duration_us[upper]) / 2
        repeats = Repeats(count[np.argsort(firsts)], self.duration_us[least], self.duration_us[most])
        cells = {field: column.take(lower) for field, column in self.cells.items()}
        medians = Text.of(f"{us:.3f}" if n > 1 else "" for us, n in zip(median_us, repeats.count, strict=True))
        cells[DURATION] = medians.or_else(cells[DURATION])
        return replace(take_rows(self, lower), cells=cells, repeats=repeats)


def joined_cells(pieces: Sequence[Cells]) -> Cells:
    """One after another. A case without some extra has an empty cell there."""
    fields = dict.fromkeys(field for piece in pieces for field in piece)
    blanks = [Text.repeat("", len(piece["case_id"])) for piece in pieces]
    return {
        field: Text.concat([piece.get(field, blank) for piece, blank in zip(pieces, blanks, strict=True)])
        for field in fields
    }


def tile_cells(description: Text) -> dict[str, Text]:
    tilings = [tiling_of(text) for text in description.values]
    return {
        field: Text.of(tiling[place] for tiling in tilings).take(description.ids)
        for place, field in enumerate(TILE_FIELDS)
    }
