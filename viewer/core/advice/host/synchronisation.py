"""The host waits for the device, and then has nothing queued for it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.host.pauses import host_of, next_tasks, python_line, without_synchronising
from viewer.core.advice.rule import OTHER_KIND, Subject, Suggestion, needed
from viewer.core.analysis.host_calls import HostCalls
from viewer.core.analysis.host_time import OPERATOR
from viewer.core.analysis.prose import sentences
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints

_MOST_NAMED = 2


def suggest(subject: Subject) -> Iterator[Suggestion]:
    """All of them together, since the next such call would take over the wait of one that is removed."""
    host, path = host_of(subject), needed(subject.analyses.path, OTHER_KIND)
    network = needed(subject.analyses.network, OTHER_KIND)
    if not len(draining := _calls_ending_at(host, network, path.event[path.kind == Wait.SYNC])):
        return
    ends = np.unique(network.edges.target[network.edges.kind == Wait.SYNC])
    calls = _calls_ending_at(host, network, ends[network.events.time_ns[ends] < path.start_ns[-1]])
    operators = host.outermost(host.named(OPERATOR))[calls]
    names = Counter(host.name.take(np.where(operators >= 0, operators, calls)).tolist())
    lines = Counter(line for call in calls.tolist() for line in python_line(host, call))
    title = Message(
        "The host waits for the device in {calls}, and the device then runs dry.",
        "The host waits for the device {count:,} times, in {calls}, and the device then runs dry.",
        calls=_commonest(names),
        count=len(calls),
    )
    fix = Message("Keep the value on the device, read it less often, or copy it with non_blocking=True.")
    if lines:
        where = Message("It is under {lines}.", lines=_commonest(lines))
    else:
        where = Message("Profile with with_stack=True to get its line.")
    yield Suggestion(
        title,
        sentences(fix, where),
        without_synchronising(),
        Message("the host goes on without waiting"),
        next_tasks(subject.part, host.end_ns[draining]),
        int(host.slice[draining[0]]),
        tuple(line for line, _count in lines.most_common()),
    )


def _commonest(counts: Counter[str]) -> str:
    return units.listed([name for name, _count in counts.most_common(_MOST_NAMED)], len(counts))


def _calls_ending_at(host: HostCalls, network: Network, events: Ints) -> Ints:
    """The synchronising call that each of these moments ends."""
    calls = host.at(network.events.thread[events], network.events.time_ns[events])
    while (is_inner := (host.end_ns[calls] < network.events.time_ns[events]) & (host.caller[calls] >= 0)).any():
        calls = np.where(is_inner, host.caller[calls], calls)
    return calls
