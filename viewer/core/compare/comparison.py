"""One run against a base."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.structure.labels import Tier
from viewer.core.compare.alike import alike
from viewer.core.compare.breakdown import ALL_IDLE, IDLE_ROWS, Breakdown, chain_breakdown, profile_breakdown
from viewer.core.compare.cautions import cautions, doubts, on_groups, unknown_times
from viewer.core.compare.graphs import GraphChanges, graph_changes
from viewer.core.compare.groups import group_rows
from viewer.core.compare.kinds import nothing_in_common, unpaired_kinds
from viewer.core.compare.matching import MatchBy, Matching, RowNames
from viewer.core.compare.operators import OperatorChanges, operator_changes
from viewer.core.compare.parts import PartChange
from viewer.core.compare.side import Members, Side
from viewer.core.compare.unequal_work import UnequalWork, are_steps_unlike, more_of_one_operator, unequal_work
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints
from viewer.core.model.columns import Text
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Family
from viewer.core.progress import report


@dataclass(frozen=True)
class Cause:
    what: str
    base_ns: int
    new_ns: int

    @staticmethod
    def of_all(what: str, causes: Collection["Cause"]) -> "Cause":
        return Cause(what, sum(cause.base_ns for cause in causes), sum(cause.new_ns for cause in causes))

    @property
    def delta_ns(self) -> int:
        return self.new_ns - self.base_ns


@dataclass(frozen=True, eq=False)
class Comparison:
    base: Side
    new: Side
    breakdowns: tuple[Breakdown, Breakdown]
    tier: Tier | None
    """Set if the rows of the breakdowns and of `operators` are phases, layers or modules."""
    operators: OperatorChanges
    problems: OperatorChanges | None
    """Where operators are matched by family: the same tasks, by family and size."""
    both_have_shapes: bool
    graphs: GraphChanges | None
    """Set if both are task graphs, whose breakdowns are then of the critical path."""
    cautions: tuple[str, ...]
    unequal_work: UnequalWork | None
    """Set if the difference says nothing of speed, as one run seems to hold more iterations."""
    change: PartChange
    """Of the two sides' times."""
    parts: tuple[PartChange, ...] = ()
    """Where every part of the runs was compared: all of them. The sides are those of the one that matters most."""

    @property
    def delta_ns(self) -> int | None:
        return self.change.delta_ns

    @property
    def is_noise(self) -> bool:
        return self.change.is_noise

    @property
    def causes(self) -> list[Cause]:
        """The causes, whose differences add up to `delta_ns`. The largest comes first, whichever way it goes."""
        before, after = (breakdown.time_ns for breakdown in self.breakdowns)
        causes = (Cause(what, before.get(what, 0), after.get(what, 0)) for what in before | after)
        return _largest_first(causes)

    @property
    def telling_causes(self) -> list[Cause]:
        """Idle time is one row here if only one side can say why it was idle, or it would just change rows."""
        idle = [cause for cause in self.causes if cause.what in IDLE_ROWS.values()]
        if self.base.knows_launches == self.new.knows_launches or not idle:
            return self.causes
        return _largest_first([Cause.of_all(ALL_IDLE, idle), *(cause for cause in self.causes if cause not in idle)])

    @cached_property
    def own_cause_between_ranks(self) -> Cause | None:
        """Ranks wait for each other, so their totals say little. This is the largest cause that is no collective."""
        parts = self.base.part, self.new.part
        are_ranks = parts[0].name != parts[1].name and all(part.name.startswith("rank") for part in parts)
        if not are_ranks or not all((part.tasks.role == Role.COMMUNICATION).any() for part in parts):
            return None

        def is_own(cause: Cause) -> bool:
            sides = zip(parts, self.tasks_behind([cause.what]), strict=True)
            return cause.what in (ALL_IDLE, *IDLE_ROWS.values()) or not any(
                (part.tasks.role[rows] == Role.COMMUNICATION).any() for part, rows in sides
            )

        return next((cause for cause in self.telling_causes if cause.delta_ns and is_own(cause)), None)

    @cached_property
    def net_costs_ns(self) -> dict[str, int]:
        """By cause: its difference, or its family's if that is less, as where one kernel replaced another."""
        family_of: dict[str, str] = {}
        for side, breakdown in zip((self.base, self.new), self.breakdowns, strict=True):
            members = breakdown.members
            for first in () if self.tier or self.graphs else number_by_first_use(members.row.ids)[1].tolist():
                if members.row[first] not in IDLE_ROWS.values():
                    family_of[members.row[first]] = side.part.traits.family[int(members.tasks[first])]
        causes, by_family = self.telling_causes, Counter[str]()
        for cause in causes:
            if (family := family_of.get(cause.what, Family.OTHER)) != Family.OTHER:
                by_family[family] += cause.delta_ns
        return {
            cause.what: min(cause.delta_ns, by_family.get(family_of.get(cause.what, ""), cause.delta_ns))
            for cause in causes
        }

    def tasks_behind(self, whats: Collection[str]) -> tuple[Ints, Ints]:
        rows = {*whats, *(IDLE_ROWS.values() if ALL_IDLE in whats else ())}
        return self.breakdowns[0].members.of(rows), self.breakdowns[1].members.of(rows)


def _largest_first(causes: Iterable[Cause]) -> list[Cause]:
    return sorted(causes, key=lambda cause: (-abs(cause.delta_ns), -cause.base_ns, cause.what))


def compare_sides(base: Side, new: Side, by: MatchBy = MatchBy.TYPE) -> Comparison:
    report(Message("Comparing {new} with {base}", new=new.label, base=base.label))
    matching = Matching(base.part, new.part)
    base, new, on_steps = _measured_alike(base, new, matching)
    groups, group_cautions = _groups(base, new, by)
    by_family = by is MatchBy.FAMILY
    base_rows, new_rows = groups or (matching.families if by_family else matching.types)
    unknown, is_unlike = tuple(unknown_times(base, new)), nothing_in_common(base.timing, new.timing) is not None
    are_graphs = not unknown and base.analyses.is_timed_graph and new.analyses.is_timed_graph

    def breakdown(side: Side, rows: Text) -> Breakdown:
        if unknown or is_unlike:
            return Breakdown({}, Members.none())
        return chain_breakdown(side, rows) if are_graphs else profile_breakdown(side, rows)

    def changes(rows: RowNames) -> OperatorChanges:
        """None if tasks were lost, as they would seem to be gone, or to run less often."""
        if base.damage or new.damage or is_unlike:
            return OperatorChanges.none()
        return operator_changes(base, rows[0], new, rows[1])

    operators = changes(matching.by(by))
    unequal = None if unknown or is_unlike else unequal_work(base, new, matching.types)
    change = PartChange.between(
        new.part.name,
        base.timing,
        new.timing,
        obstacles=(unequal.reason,) if unequal else unknown,
        doubts=tuple(doubts(base, new, matching, operators)),
    )
    on_loop = tuple(more_of_one_operator(base, new, matching.types))
    omissions = (*unpaired_kinds(base.timing, base.label), *unpaired_kinds(new.timing, new.label), *on_loop)
    others = (
        *group_cautions,
        *on_loop,
        *cautions(base, new, by, matching, operators),
        *(unequal.cautions if unequal else ()),
    )
    return Comparison(
        base=base,
        new=new,
        breakdowns=(breakdown(base, base_rows), breakdown(new, new_rows)),
        tier=by.tier if groups else None,
        operators=changes(groups) if groups else operators,
        problems=changes(matching.problems()) if by_family else None,
        both_have_shapes=matching.both_have_shapes,
        graphs=graph_changes(base, new, matching.types) if are_graphs else None,
        cautions=(*unknown, *on_steps, *(() if is_unlike else others)),
        unequal_work=unequal,
        change=replace(change, omissions=omissions),
    )


def _measured_alike(base: Side, new: Side, matching: Matching) -> tuple[Side, Side, tuple[str, ...]]:
    """The sides with the time that counts, and why that is their whole runs if it was to be their steps."""
    base_timing, new_timing = alike(base.timing, new.timing)
    base, new = replace(base, timing=base_timing), replace(new, timing=new_timing)
    if nothing_in_common(base_timing, new_timing) or not are_steps_unlike(base, new, matching.types):
        return base, new, ()
    why = Message("The inferred steps of the two runs do not hold the same work, so whole runs are compared.")
    return replace(base, timing=base_timing.whole_run()), replace(new, timing=new_timing.whole_run()), (why,)


def _groups(base: Side, new: Side, by: MatchBy) -> tuple[RowNames | None, tuple[str, ...]]:
    """The rows, if groups are asked for and both sides have them; and what to bear in mind."""
    if by.tier is None:
        return None, ()
    before, after = group_rows(base.analyses, by.tier), group_rows(new.analyses, by.tier)
    rows = None if before is None or after is None else (before, after)
    return rows, tuple(on_groups(base, new, by.tier, (before, after)))
