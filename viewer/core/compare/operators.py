"""How often and for how long each operator ran on the two sides."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import lcm

import numpy as np
from strenum import StrEnum

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.breakdown.operators import calls_of
from viewer.core.analysis.scope import scope_of
from viewer.core.compare.side import Members, Side
from viewer.core.compare.timing import Spread, mean_ns
from viewer.core.model.arrays import max_by, min_by, sum_by
from viewer.core.model.columns import Text

_ALMOST_NOTHING = 0.2


class OperatorStatus(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    NEW = "new"
    GONE = "gone"


@dataclass(frozen=True)
class Usage:
    """One operator's count and time on one side, in a mean step where steps are compared."""

    count: Fraction
    total: Spread
    mean_ns: int | None
    """Of one execution."""
    executions: Fraction
    """More than `count` where a task runs on several cores."""

    @property
    def total_ns(self) -> int:
        return self.total.mean_ns


@dataclass(frozen=True)
class OperatorChange:
    name: str
    base: Usage
    new: Usage

    @property
    def delta_ns(self) -> int:
        return self.new.total_ns - self.base.total_ns

    @property
    def status(self) -> OperatorStatus:
        if not self.base.count or not self.new.count:
            return OperatorStatus.NEW if self.new.count else OperatorStatus.GONE
        is_same = self.base.count == self.new.count and self.base.total.agrees_with(self.new.total)
        return OperatorStatus.SAME if is_same else OperatorStatus.CHANGED

    @cached_property
    def by_count_ns(self) -> int:
        """The part of the difference that would be there even if each task took as long as before."""
        if not self.base.count:
            return self.delta_ns
        return round((self.new.count / self.base.count - 1) * self.base.total_ns)

    @property
    def by_speed_ns(self) -> int:
        return self.delta_ns - self.by_count_ns


@dataclass(frozen=True, eq=False)
class OperatorChanges:
    rows: tuple[OperatorChange, ...]
    """Largest difference first, whichever way it goes."""
    base: Members
    new: Members

    @staticmethod
    def none() -> "OperatorChanges":
        return OperatorChanges((), Members.none(), Members.none())

    @property
    def shared(self) -> list[OperatorChange]:
        """The rows of the operators that both sides have."""
        return [row for row in self.rows if row.base.count and row.new.count]

    @property
    def share_almost_nothing(self) -> bool:
        return self.shared_fraction < _ALMOST_NOTHING and any(row.base.total_ns + row.new.total_ns for row in self.rows)

    @property
    def shared_fraction(self) -> float:
        """How much of a side's task time is in operators that both have, for the side where that is more."""
        shared = self.shared
        return max(
            sum(row.base.total_ns for row in shared) / max(1, sum(row.base.total_ns for row in self.rows)),
            sum(row.new.total_ns for row in shared) / max(1, sum(row.new.total_ns for row in self.rows)),
        )


def operator_changes(base: Side, base_rows: Text, new: Side, new_rows: Text) -> OperatorChanges:
    (before, base_members), (after, new_members) = _usages(base, base_rows), _usages(new, new_rows)
    unused = Usage(Fraction(0), Spread(0, 0, 0), None, Fraction(0))
    rows = [OperatorChange(name, before.get(name, unused), after.get(name, unused)) for name in before | after]
    rows.sort(key=lambda row: (-abs(row.delta_ns), -row.base.total_ns, row.name))
    return OperatorChanges(tuple(rows), base_members, new_members)


def _usages(side: Side, row_of_task: Text) -> tuple[dict[str, Usage], Members]:
    calls = calls_of(side.part, scope_of(side.part, passes=side.window_of_task >= 0), row_of_task)
    members = Members(calls.task, calls.name.compact())
    row, names, window = members.row.ids, members.row.values, side.window_of_task[calls.task]
    cell, firsts = number_by_first_use(row, window)  # one for each row and step
    cells = np.bincount(cell), sum_by(cell, calls.executions, len(firsts)), sum_by(cell, calls.busy_ns, len(firsts))
    strata = side.timing.strata
    common = lcm(*(stratum.weight.denominator for stratum in strata))
    totals = np.zeros((5, len(names)), object)  # of Python's integers, which no weight overflows
    for stratum in strata:
        inside, steps = np.isin(window[firsts], stratum.places), len(stratum.places)
        cell_row, (count, runs, cell_ns) = row[firsts][inside], (column[inside] for column in cells)
        is_in_every_step = np.bincount(cell_row, minlength=len(names)) == steps
        least_ns = np.where(is_in_every_step, min_by(cell_row, cell_ns, len(names)), 0)
        sums = np.array([sum_by(cell_row, column, len(names)) for column in (count, runs, cell_ns)], object)
        extremes = np.array([least_ns, max_by(cell_row, cell_ns, len(names), 0)], object)
        totals += np.concatenate([sums, extremes * steps]) * int(stratum.weight * common)
    usages = {
        name: Usage(
            Fraction(count, common),
            Spread(mean_ns(least, common), mean_ns(total, common), mean_ns(most, common)),
            mean_ns(total, runs),
            Fraction(runs, common),
        )
        for name, (count, runs, total, least, most) in zip(names, totals.T.tolist(), strict=True)
    }
    return usages, members
