"""A task started before a predecessor had ended."""

import numpy as np

from viewer.core import units
from viewer.core.checks.findings import Category, Severity
from viewer.core.checks.rule import Outcome, RuleInput, needed
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import distinct, pair_keys
from viewer.core.model.tasks import Arrows


def check(given: RuleInput, outcome: Outcome) -> None:
    tasks, edges = given.tasks, given.edges
    needed(tasks.span_ns, N_("no timings"))
    if edges.arrows:
        _check_arrows(given, edges.arrows, outcome)
        return

    # Behind a hub or an untimed task stands the last of its own predecessors to end.
    stands_for = np.where(
        tasks.is_work, np.arange(len(tasks)), given.analyses.dag.latest_predecessor(tasks.end_ns, tasks.is_work)
    )
    into_work = tasks.is_work[edges.target]
    untimed = ~into_work & ~tasks.is_hub[edges.target]
    outcome.skip(untimed.sum(), N_("into a task with no timing"))
    source, target = stands_for[edges.source[into_work]], edges.target[into_work]
    wrap_id = given.part.calls.wrap_id if given.part.calls else np.full(len(tasks), -1)
    wrapped = (source >= 0) & (wrap_id[source] >= 0) & (wrap_id[source] == wrap_id[target])
    outcome.exempt(wrapped.sum(), N_("between tasks that are launched together"))
    outcome.checked = len(edges) - int(untimed.sum()) - int(wrapped.sum())

    early = (source >= 0) & (source != target) & ~wrapped
    early &= tasks.end_ns[source] - tasks.start_ns[target] > given.tolerance_ns
    for pair in distinct(pair_keys(source[early], target[early])).tolist():
        before, after = pair >> 32, pair & 0xFFFFFFFF
        lead = units.duration(int(tasks.end_ns[before] - tasks.start_ns[after]))
        message = Message(
            "{task} started {time} before its predecessor {predecessor} ended",
            task=given.part.title(after),
            time=lead,
            predecessor=given.part.title(before),
        )
        outcome.add(Category.MISSING, Severity.WARNING, message, [before, after], illegal_edges=((before, after),))


def _check_arrows(given: RuleInput, arrows: Arrows, outcome: Outcome) -> None:
    """A flow's source may rightly still be running, so only the arrow's own two ends are compared."""
    outcome.checked = len(arrows.source)
    backwards_ns, title = arrows.leaves_ns - arrows.arrives_ns, given.part.title
    for row in np.flatnonzero(backwards_ns > given.tolerance_ns).tolist():
        edge = int(arrows.source[row]), int(arrows.target[row])
        lead = units.duration(int(backwards_ns[row]))
        message = Message(
            "The flow from {source} to {target} runs {time} backwards",
            source=title(edge[0]),
            target=title(edge[1]),
            time=lead,
        )
        outcome.add(Category.MISSING, Severity.WARNING, message, edge, illegal_edges=(edge,))
