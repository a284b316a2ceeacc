"""What the tasks that nothing orders happened to do in this run."""

from dataclasses import dataclass
from itertools import combinations

from viewer.core.checks.findings import Category, Finding
from viewer.core.model.tasks import Tasks

_MOST_PAIRS, _MOST_TASKS_PAIRED = 1000, 8


@dataclass(frozen=True)
class ClosestPair:
    one: int
    other: int
    together_ns: int
    """How long both ran at once; if they did not, minus the time between them."""
    other_ran_first: bool


def closest_pair(finding: Finding, tasks: Tasks) -> ClosestPair | None:
    """Of the finding's pairs, the one that came nearest to colliding. None if no pair is timed."""
    if finding.in_kernel:
        return None
    pairs = (finding.absent_edges or finding.illegal_edges)[:_MOST_PAIRS]
    if finding.category is Category.OVERLAP and len(finding.tasks) <= _MOST_TASKS_PAIRED:
        pairs = tuple(combinations(finding.tasks, 2))
    timed = [pair for pair in pairs if tasks.is_timed[list(pair)].all()]
    if not timed:
        return None
    together_ns, (one, other) = max((tasks.time_together_ns(*pair), pair) for pair in timed)
    return ClosestPair(one, other, together_ns, bool(tasks.start_ns[other] < tasks.start_ns[one]))
