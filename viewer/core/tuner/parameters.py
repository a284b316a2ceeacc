"""What varies from case to case, and the durations over it."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, groups
from viewer.core.model.columns import Text
from viewer.core.model.sweep import OUTCOME_FIELDS, Sweep
from viewer.core.model.tiling import tile_side
from viewer.core.model.timed_cases import TimedCases
from viewer.core.tuner.ranking import Ranking

MOST_VALUES = 200


@dataclass(frozen=True, eq=False)
class Parameter:
    title: str
    values: tuple[str, ...]
    """In natural order."""
    place: Ints
    """Per case: its value's place, or NONE."""


@dataclass(frozen=True, eq=False)
class Measure:
    """What the charts compare cases by. Less is better, and NaN is not measured."""

    values: Floats
    is_relative: bool
    """Percent behind the best of the case's problem, rather than microseconds."""


@dataclass(frozen=True, eq=False)
class ParameterGrid:
    """The best case for each pair of values that two parameters take. The arrays are indexed by y, then x."""

    x_places: Ints
    y_places: Ints
    best_case: Ints
    best: Floats
    case_count: Ints


@dataclass(frozen=True, eq=False)
class ParameterSpread:
    """The quartiles for each value of a parameter that has a measured case."""

    places: Ints
    quartiles: Floats
    """Five columns, from the least to the greatest."""
    case_count: Ints


def sortable_text(text: str) -> str:
    """Text that sorts `64x128` before `128x64`: each number is padded with tabs."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].rjust(12, "\t"), text)


def parameters_of(sweep: Sweep, ranking: Ranking) -> list[Parameter]:
    """The parameters of a tuner's cases that vary, and always L1 M and L1 N if known."""
    return varying(_candidates(sweep, ranking), always=("L1 M", "L1 N"), never_copies=("L1 M", "L1 N", "L1 K"))


def varying(
    candidates: Iterable[tuple[str, Text]], always: Collection[str] = (), never_copies: Collection[str] = ()
) -> list[Parameter]:
    """Those of these titled columns that have several values. One that only restates another is left out."""
    found: list[Parameter] = []
    for title, column in candidates:
        used = {column.values[number] for number in np.unique(column.ids).tolist()} - {""}
        if not (1 if title in always else 2) <= len(used) <= MOST_VALUES:
            continue
        values = tuple(sorted(used, key=sortable_text))
        places = {value: place for place, value in enumerate(values)}
        place = np.array([places.get(value, NONE) for value in column.values])[column.ids]
        is_copy = any(other.values == values and np.array_equal(other.place, place) for other in found)
        if title in never_copies or not is_copy:
            found.append(Parameter(title, values, place))
    return found


def measure_of(sweep: TimedCases, ranking: Ranking, among: Flags) -> Measure:
    """Durations of different problems cannot be compared, but their distances from the best can."""
    is_relative = len(np.unique(ranking.problem[among & sweep.is_measured])) > 1
    return Measure(100 * ranking.behind if is_relative else sweep.duration_us, is_relative)


def grid_of(x: Parameter, y: Parameter, measure: Measure, among: Flags, frame: Flags) -> ParameterGrid:
    """The cases of `frame` give the axes, so that hiding some leaves the others where they were."""
    has_both = (x.place >= 0) & (y.place >= 0)
    rows = np.flatnonzero(among & has_both)
    rows = rows[np.argsort(measure.values[rows], kind="stable")]  # NaN sorts last
    x_places, y_places = (np.unique(axis.place[(frame | among) & has_both]) for axis in (x, y))
    columns, lines = np.searchsorted(x_places, x.place[rows]), np.searchsorted(y_places, y.place[rows])
    cells, firsts, counts = np.unique(lines * len(x_places) + columns, return_index=True, return_counts=True)
    shape = len(y_places), len(x_places)
    best_case, case_count = np.full(shape, NONE), np.zeros(shape, np.int64)
    best_case.flat[cells] = np.where(np.isnan(measure.values[rows[firsts]]), NONE, rows[firsts])
    case_count.flat[cells] = counts
    return ParameterGrid(
        x_places, y_places, best_case, gather(measure.values, best_case.ravel(), np.nan).reshape(shape), case_count
    )


def spread_of(parameter: Parameter, measure: Measure, among: Flags) -> ParameterSpread:
    rows = np.flatnonzero(among & (parameter.place >= 0) & ~np.isnan(measure.values))
    by_place = {place: measure.values[rows[members]] for place, members in groups(parameter.place[rows])}
    quartiles = [np.percentile(values, (0, 25, 50, 75, 100)) for values in by_place.values()]
    counts = [len(values) for values in by_place.values()]
    return ParameterSpread(
        np.array(list(by_place), np.int64), np.array(quartiles).reshape(-1, 5), np.array(counts, np.int64)
    )


def _candidates(sweep: Sweep, ranking: Ranking) -> Iterator[tuple[str, Text]]:
    for level in ("l1", "l0"):
        for axis, side in enumerate("MNK"):
            yield f"{level.upper()} {side}", sweep.cells[f"{level}_tile_shape"].map(partial(tile_side, axis=axis))
    yield "Swizzle", sweep.cells["swizzle"].map(lambda cell: cell.removeprefix("swizzle"))
    yield Message("Kind"), sweep.kind
    for field in (*"mnkABC", "device_id", *sweep.extras):
        if field not in OUTCOME_FIELDS:
            yield field, sweep.cells[field]
    yield Message("Problem"), Text(ranking.problem, ranking.problem_names)
    yield Message("File"), sweep.source
