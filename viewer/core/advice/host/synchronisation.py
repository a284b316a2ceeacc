"""The host waits for the device, and then has nothing queued for it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.host.pauses import host_of, next_tasks, python_line
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, needed
from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.prose import sentences
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.messages import Message
from viewer.core.model.arrays import Ints
from viewer.core.whatif.scenario import WHOLE_EDGE, Trim

_MOST_NAMED = 2
_READ_LESS = Message(
    "Keep the value on the device, or read it less often. "
    "Or copy it with non_blocking=True, and wait for an event before you read the copy."
)
_WAIT_LESS = Message("Drop any explicit wait that is only there for timing, or wait for an event later.")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    """One suggestion for all the calls, since the next such call would take over the wait of one removed."""
    host, path = host_of(context), needed(context.analyses.path, OTHER_KIND)
    network = needed(context.analyses.network, OTHER_KIND)
    ends = _avoidable_waits(host, network)
    if not len(draining := _calls_ending_at(host, network, np.intersect1d(ends, path.event[path.kind == Wait.SYNC]))):
        return
    calls = _calls_ending_at(host, network, ends[network.events.time_ns[ends] < path.start_ns[-1]])
    operators = host.outermost(host.named(host.runtime.operator))[calls]
    names = Counter(host.name.take(np.where(operators >= 0, operators, calls)).tolist())
    lines = Counter(line for call in calls.tolist() for line in python_line(host, call))
    cause = Message(
        "The host waits for the device in {calls}, which leaves the device with nothing queued.",
        "The host waits for the device {count:,} times, in {calls}, which leaves the device with nothing queued.",
        calls=_commonest(names),
        count=len(calls),
    )
    explicit_count = int((operators < 0).sum())
    fixes = [_READ_LESS if explicit_count < len(calls) else "", _WAIT_LESS if explicit_count else ""]
    if lines:
        fixes.append(Message("It is under {lines}.", lines=_commonest(lines)))
    elif context.part.capture.is_pytorch and not host.named(host.runtime.python_frame).any():
        fixes.append(Message("Profile with with_stack=True to get its line."))
    yield Suggestion(
        cause,
        Fix(Message("Stop waiting for the device in {call}", call=names.most_common(1)[0][0]), sentences(*fixes)),
        [without_synchronising(host)],
        Message("the host goes on without waiting"),
        next_tasks(context.part, host.end_ns[draining]),
        int(host.slice[draining[0]]),
        tuple(line for line, _count in lines.most_common()),
    )


def without_synchronising(host: HostCalls) -> Trim:
    def waits(network: Network) -> Ints:
        is_dropped = (network.edges.kind == Wait.SYNC) & np.isin(network.edges.target, _avoidable_waits(host, network))
        return np.where(is_dropped, WHOLE_EDGE, 0)

    return Trim(waits)


def _avoidable_waits(host: HostCalls, network: Network) -> Ints:
    """The moments at which a wait for the device ends, other than in a call that runs a whole graph."""
    ends = np.unique(network.edges.target[network.edges.kind == Wait.SYNC])
    avoidable: Ints = ends[~host.named(host.runtime.graph_launch)[_calls_ending_at(host, network, ends)]]
    return avoidable


def _commonest(counts: Counter[str]) -> str:
    return units.listed([name for name, _count in counts.most_common(_MOST_NAMED)], len(counts))


def _calls_ending_at(host: HostCalls, network: Network, events: Ints) -> Ints:
    """The synchronising call that each of these moments ends."""
    calls = host.at(network.events.thread[events], network.events.time_ns[events])
    while (is_inner := (host.end_ns[calls] < network.events.time_ns[events]) & (host.caller[calls] >= 0)).any():
        calls = np.where(is_inner, host.caller[calls], calls)
    return calls
