"""The tree of groups over a part's tasks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.analysis.structure.labels import Labels, Phase, Tier
from viewer.core.model.arrays import NONE, Flags, Ints, gather, max_by, min_by, number_rows, pair_keys
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.tasks import Tasks
from viewer.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Structure:
    """The tree of groups, with one row for each, after its parent's. A tier that is unknown for a task is skipped."""

    labels: Labels
    parent: Ints
    tier: Ints
    module: Text
    """A module's own name, and empty for other tiers."""
    first_task: Ints
    """Its first row, whose labels say which iteration, phase and layer the group is in."""
    start_ns: Ints
    end_ns: Ints
    """From its first task's start to its last one's end. Groups may interleave, as backward and recompute do."""
    innermost: Ints
    """By task: the smallest group that holds it, or NONE."""

    @staticmethod
    def of(tasks: Tasks, labels: Labels) -> Structure:
        innermost, count = np.full(len(tasks), NONE), 0
        names, keys_by_depth = _module_keys(labels.module)
        keys_by_tier = [
            (Tier.ITERATION, labels.iteration),
            (Tier.PHASE, np.where(labels.phase >= 0, labels.microbatch << 3 | labels.phase, NONE)),
            (Tier.LAYER, labels.layer),
            *((Tier.MODULE, keys) for keys in keys_by_depth),
        ]
        blocks = []
        for tier, keys in keys_by_tier:
            checkpoint()
            members = np.flatnonzero((keys >= 0) & tasks.is_work)
            group, firsts = number_rows(pair_keys(innermost[members] + 1, keys[members]))
            first_task, size = members[firsts], len(firsts)
            name = keys[first_task] if tier is Tier.MODULE else np.zeros(size, np.int64)
            start_ns, end_ns = min_by(group, tasks.start_ns[members], size), max_by(group, tasks.end_ns[members], size)
            blocks.append((innermost[first_task], np.full(size, tier), name, first_task, start_ns, end_ns))
            innermost[members] = count + group
            count += size
        parent, tiers, name, first_task, start_ns, end_ns = map(np.concatenate, zip(*blocks, strict=True))
        return Structure(labels, parent, tiers, Text.of(names).take(name), first_task, start_ns, end_ns, innermost)

    def __len__(self) -> int:
        return len(self.parent)

    def children(self, group: int) -> Ints:
        """In time order. Those of NONE are the outermost groups."""
        return self.in_turn(self._children[group + 1])

    def in_turn(self, groups: Ints) -> Ints:
        """By their starts. The optimizer goes by its end, as it may clear the gradients long before its update."""
        phase = self.labels.phase[self.first_task[groups]]
        is_optimizer = (self.tier[groups] == Tier.PHASE) & (phase == Phase.OPTIMIZER)
        return groups[np.argsort(np.where(is_optimizer, self.end_ns[groups], self.start_ns[groups]), kind="stable")]

    def is_inferred(self, groups: Ints) -> Flags:
        """Which of these no marker gave. All that is in an unmarked iteration beside marked ones is inferred."""
        labels = self.labels
        is_beside = np.array([iteration.is_inferred for iteration in labels.iterations], np.bool_)
        is_beside &= Tier.ITERATION not in labels.inferred
        in_one_beside = gather(is_beside, labels.iteration[self.first_task[groups]], False)
        is_inferred: Flags = np.isin(self.tier[groups], list(labels.inferred)) | in_one_beside
        return is_inferred

    def trail(self, group: int) -> list[int]:
        """The groups from the outermost down to this one."""
        return [*self.trail(int(self.parent[group])), group] if group >= 0 else []

    def holds(self, groups: Flags) -> Flags:
        """Which tasks are in any of these groups, at any depth."""
        while not np.array_equal(further := groups | gather(groups, self.parent, False), groups):
            groups = further
        return gather(groups, self.innermost, False)

    @cached_property
    def _children(self) -> Ragged:
        return Ragged.grouped(self.parent + 1, np.arange(len(self)), len(self) + 1)


def _module_keys(module: Text) -> tuple[list[str], list[Ints]]:
    """The modules' names, after an empty one; and for each depth, the place among those of each task's module."""
    places = {"": 0}
    paths = [[places.setdefault(name, len(places)) for name in path.split("/") if name] for path in module.values]
    depths = range(max(map(len, paths), default=0))
    by_depth = [np.array([path[depth] if depth < len(path) else NONE for path in paths]) for depth in depths]
    return list(places), [keys[module.ids] for keys in by_depth]
