"""How each case stands among the others.

A *size* is m, n, k and the batch count on one device: what one run of the tuner ranks, whatever the kernels.
A *family* is a computation at any size: the operands' types and layouts, and any grouping.
A *problem* is a family at a size. Only its cases can stand in for each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Floats, Ints, gather, groups, number_rows, ranks_within
from viewer.core.model.columns import Text
from viewer.core.model.sweep import Sweep
from viewer.core.model.timed_cases import TimedCases

TOP = 10
_FAMILY_EXTRAS = ("element_size", "group_count")
_CUTLASS_FAMILY_EXTRAS = ("D", "beta")
"""The output's type and layout, and whether C is read. Every row has them, so names give them only if they vary."""
LAUNCH_OPTIONS = ("Provider", "split_k_mode", "split_k_slices", "raster_order", "swizzle_size")
"""What cutlass_profiler varies without changing the kernel's name."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """How each case ranks within its problem. The arrays are per case, except where said."""

    size: Ints
    family: Ints
    problem: Ints
    rank: Ints
    """From 1 within the problem; NONE if not measured."""
    behind: Floats
    """How much slower than the best of its problem, as a fraction; NaN if not measured."""
    is_tied: Flags
    """Repeats show that it and the best could swap places."""
    best: Ints
    """Per problem: its fastest case, or NONE."""
    size_names: tuple[str, ...]
    problem_names: tuple[str, ...]

    @property
    def is_top(self) -> Flags:
        return (self.rank > 0) & (self.rank <= TOP)

    def within(self, percent: float) -> Flags:
        return self.is_tied | (self.behind <= percent / 100 + 1e-12)  # a case exactly on the limit is inside


@dataclass(frozen=True)
class Compromise:
    """The configuration whose worst loss over a family's sizes is least."""

    cases: tuple[int, ...]
    """Its case at each size where it was measured."""
    size_count: int
    """The sizes at which anything of the family was measured."""
    worst_behind: float
    mean_behind: float


def ranking_of(sweep: Sweep) -> Ranking:
    m, n, k, batch = (np.nan_to_num(sweep.numbers(field)) for field in (*"mnk", "batch_count"))
    size, size_firsts = number_rows(m, n, k, batch.clip(min=1), sweep.cells["device_id"].ids, sweep.tool.ids)
    family, _ = number_rows(
        *(sweep.text(field).ids for field in ("operation", *"ABC", *_FAMILY_EXTRAS, *_CUTLASS_FAMILY_EXTRAS)),
        np.where(sweep.text("group_count").where(bool), sweep.kind.ids, NONE),  # each kind groups another axis
        np.where(m * n * k > 0, NONE, sweep.cells["description"].ids),  # with no size, only the name is left
    )
    problem, problem_firsts = number_rows(size, family)
    size_names = _size_names(sweep, size_firsts)
    problem_names = tuple(
        size_names[size[row]] + (f", {family_name(sweep, row)}" if family.any() else "")
        for row in problem_firsts.tolist()
    )
    return _ranked(sweep, size, family, problem, size_names, problem_names)


def ranking_as_one(sweep: TimedCases) -> Ranking:
    """For cases that all compute the same."""
    alike = np.zeros(len(sweep), np.int64)
    return _ranked(sweep, alike, alike, alike, ("",), ("",))


def usual_spread_percent(sweep: TimedCases) -> float | None:
    """How far apart the repeats of one case usually are."""
    spread = sweep.spread[~np.isnan(sweep.spread)]
    return 100 * float(np.median(spread)) if len(spread) else None


def baselines(sweep: Sweep, ranking: Ranking, marked: Sequence[int]) -> Ints:
    """For each problem, the measured case that has a marked one's configuration, or NONE. A later mark wins."""
    configuration, baseline = _configurations(sweep), np.full(len(ranking.best), NONE)
    for case in marked:
        same = np.flatnonzero((configuration == configuration[case]) & sweep.is_measured)
        baseline[ranking.problem[same]] = same
    return baseline


def compromises(sweep: Sweep, ranking: Ranking) -> list[Compromise]:
    """One for each family with a configuration measured at several sizes. Covering more comes before losing less."""
    configuration, fastest, found = _configurations(sweep), sweep.fastest(), []
    for _, places in groups(ranking.family[fastest]):
        rows = fastest[places]
        rows = rows[
            number_rows(configuration[rows], ranking.size[rows])[1]
        ]  # of those that differ in another column, the fastest
        _, starts, counts = np.unique(configuration[rows], return_index=True, return_counts=True)
        if counts.max() < 2:
            continue
        size_count = len(np.unique(ranking.size[rows]))
        worst = np.maximum.reduceat(ranking.behind[rows], starts)
        mean = np.add.reduceat(ranking.behind[rows], starts) / counts
        winner = np.lexsort((mean, worst, -counts))[0]
        cases = rows[starts[winner] :][: counts[winner]]
        found.append(Compromise(tuple(cases.tolist()), size_count, float(worst[winner]), float(mean[winner])))
    return found


def family_name(sweep: Sweep, row: int) -> str:
    cells = sweep.cells
    if not all(cells[side][row].strip("0") for side in "mnk"):
        return cells["description"][row]
    varying = [field for field in _CUTLASS_FAMILY_EXTRAS if len(sweep.text(field).values) > 1]
    extras = [f"{field} {sweep.text(field)[row]}" for field in (*varying, *_FAMILY_EXTRAS) if sweep.text(field)[row]]
    grouping = [sweep.kind[row]] if sweep.text("group_count")[row] else []
    return ", ".join([" ".join(cells[operand][row] for operand in "ABC"), *grouping, *extras])


def _ranked(
    sweep: TimedCases,
    size: Ints,
    family: Ints,
    problem: Ints,
    size_names: tuple[str, ...],
    problem_names: tuple[str, ...],
) -> Ranking:
    fastest = sweep.fastest()
    rank = np.full(len(sweep), NONE)
    rank[fastest[np.argsort(problem[fastest], kind="stable")]] = 1 + ranks_within(np.bincount(problem[fastest]))
    best = np.full(len(problem_names), NONE)
    solved, places = np.unique(problem[fastest], return_index=True)
    best[solved] = fastest[places]
    behind = sweep.duration_us / gather(sweep.duration_us, best, np.nan)[problem] - 1
    return Ranking(size, family, problem, rank, behind, _tied(sweep, best[problem]), best, size_names, problem_names)


def _configurations(sweep: Sweep) -> Ints:
    return number_rows(*(sweep.text(field).ids for field in ("description", *LAUNCH_OPTIONS)))[0]


def _tied(sweep: TimedCases, best: Ints) -> Flags:
    """One of its samples is no slower than one of the best's."""
    if sweep.repeats is None:
        return np.zeros(len(sweep), np.bool_)
    has_repeats = (sweep.repeats.count > 1) | (gather(sweep.repeats.count, best, 0) > 1)
    overlaps = sweep.repeats.least_us <= gather(sweep.repeats.most_us, best, np.nan)
    is_tied: Flags = has_repeats & overlaps & (best != np.arange(len(sweep)))
    return is_tied


def _size_names(sweep: Sweep, rows: Ints) -> tuple[str, ...]:
    def differs(column: Text) -> bool:
        return len(np.unique(column.ids)) > 1

    device, batch = sweep.cells["device_id"], sweep.text("batch_count")
    names_device, names_tool = differs(device), differs(sweep.tool)
    return tuple(
        "×".join(sweep.cells[side][row] or "?" for side in "mnk")
        + (f", batch {batch[row]}" if batch[row] not in ("", "1") else "")
        + (f", device {device[row]}" if names_device else "")
        + (f", {sweep.tool[row]}" if names_tool else "")
        for row in rows.tolist()
    )
