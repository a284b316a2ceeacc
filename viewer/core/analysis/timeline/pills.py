"""Labels for runs of like tasks across lanes that are too thin to bear text.

It works from the picture and not from the slices, so its cost follows the pixels in view.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.timeline.names import short_forms
from viewer.core.model.arrays import Flags, Ints, largest

_MOST_NAMES, _MOST_RUNS, _MOST_NAMES_IN_A_PILL = 16, 40, 3
_LEAST_SHARE = 0.2
"""Of a column's busy lanes, for a name to count as running there."""
_WIDEST_GAP, _NARROWEST_RUN = 3, 4
"""In columns."""
_OVERHANG_PX, _APART_PX = 22, 3
_LEAST_AREA_PX = 600
"""In square pixels. A pill would hide a smaller run."""


@dataclass(frozen=True)
class NameRun:
    """Columns in which a few names fill the lanes, the largest first."""

    names: tuple[int, ...]
    columns: range
    middle_lane: float
    """Half of its cells lie above this place, counted from the top of the first lane."""
    cell_count: int


@dataclass(frozen=True)
class Pill:
    text: str
    left_px: float
    top_px: float
    width_px: float


def name_runs(picture: Ints) -> list[NameRun]:
    """The runs in a picture of name ids or NONE, by lane and column. Those that cover most of it come first."""
    is_busy = picture >= 0
    names, counts = np.unique(picture[is_busy], return_counts=True)
    least = np.maximum(1, _LEAST_SHARE * is_busy.sum(axis=0))
    cells = {name: picture == name for name in names[largest(counts, _MOST_NAMES)].tolist()}
    stretches = []
    for name, is_name in cells.items():
        lanes = is_name.sum(axis=0)
        stretches += [(int(lanes[run.start : run.stop].sum()), name, run) for run in _stretches(lanes >= least)]

    runs: list[tuple[list[int], range]] = []
    for _area, name, columns in sorted(stretches, key=lambda stretch: -stretch[0])[:_MOST_RUNS]:
        mixed_with = next((together for together, other in runs if _mostly_overlap(columns, other)), None)
        if mixed_with is None:
            runs.append(([name], columns))
        elif name not in mixed_with:
            mixed_with.append(name)
    return [_run_of(together, columns, cells) for together, columns in runs]


def place_pills(
    runs: list[NameRun],
    name_of: Callable[[int], str],
    width_of: Callable[[str], float],
    cell_px: tuple[float, float],
    room_px: tuple[float, float],
    height_px: float,
) -> list[Pill]:
    """A pill on each run that has room for one. All lie within the room, and none touches another."""
    pills: list[Pill] = []
    for run in runs:
        if run.cell_count * cell_px[0] * cell_px[1] < _LEAST_AREA_PX:
            continue
        middle_px = (run.columns.start + run.columns.stop) / 2 * cell_px[0]
        top_px = max(0, min(run.middle_lane * cell_px[1] - height_px / 2, room_px[1] - height_px))
        for text in _wordings(list(map(name_of, run.names))):
            width_px = width_of(text)
            if width_px > min(room_px[0], len(run.columns) * cell_px[0] + 2 * _OVERHANG_PX):
                continue
            pill = Pill(text, max(0, min(middle_px - width_px / 2, room_px[0] - width_px)), top_px, width_px)
            if not any(_touch(pill, other, height_px) for other in pills):
                pills.append(pill)
                break
    return pills


def _stretches(is_there: Flags) -> Iterator[range]:
    columns = np.flatnonzero(is_there)
    begins = np.diff(columns, prepend=-_WIDEST_GAP - 2) > _WIDEST_GAP + 1
    firsts, stops = columns[begins], columns[np.roll(begins, -1)] + 1
    is_wide = stops - firsts >= _NARROWEST_RUN
    return map(range, firsts[is_wide].tolist(), stops[is_wide].tolist())


def _mostly_overlap(one: range, other: range) -> bool:
    return 2 * (min(one.stop, other.stop) - max(one.start, other.start)) > max(len(one), len(other))


def _run_of(names: list[int], columns: range, cells: dict[int, Flags]) -> NameRun:
    so_far = np.cumsum(np.sum([cells[name][:, columns.start : columns.stop] for name in names], axis=(0, 2)))
    above, below = int((2 * so_far < so_far[-1]).sum()), int((2 * so_far <= so_far[-1]).sum())
    return NameRun(tuple(names), columns, (above + below + 1) / 2, int(so_far[-1]))


def _wordings(names: list[str]) -> Iterator[str]:
    """From the fullest to the shortest. One that leaves names out says so."""
    forms = [short_forms(name) for name in names if name]
    for count in range(min(len(forms), _MOST_NAMES_IN_A_PILL), 0, -1):
        rest = f" +{len(forms) - count}" if count < len(forms) else ""
        yield from dict.fromkeys(" · ".join(alike) + rest for alike in zip(*forms[:count], strict=True))


def _touch(one: Pill, other: Pill, height_px: float) -> bool:
    across_px = max(one.left_px - other.left_px - other.width_px, other.left_px - one.left_px - one.width_px)
    return across_px < _APART_PX and abs(one.top_px - other.top_px) < height_px + _APART_PX
