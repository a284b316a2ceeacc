"""The host waits for the device, and then has nothing queued for it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from viewer.core.advice.host.pauses import host_of, next_tasks, python_line
from viewer.core.advice.rule import OTHER_KIND, Subject, Suggestion, needed
from viewer.core.analysis.host_calls import HostCalls
from viewer.core.analysis.host_time import OPERATOR
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints
from viewer.core.whatif.changes import WHOLE_EDGE, Changes, Trim

_MOST_PLACES = 3


def suggest(subject: Subject) -> Iterator[Suggestion]:
    host, path = host_of(subject), needed(subject.analyses.path, OTHER_KIND)
    network = needed(subject.analyses.network, OTHER_KIND)
    ends = np.unique(network.edges.target[network.edges.kind == Wait.SYNC])
    calls = _calls_ending_at(host, network, ends)
    outermost = host.outermost(host.named(OPERATOR))
    names = host.name.take(np.where(outermost[calls] >= 0, outermost[calls], calls)).tolist()
    by_place: defaultdict[tuple[str, tuple[str, ...]], list[int]] = defaultdict(list)
    for place, (name, call) in enumerate(zip(names, calls.tolist(), strict=True)):
        by_place[name, python_line(host, call)].append(place)
    is_on_path = np.isin(ends, path.event[path.kind == Wait.SYNC])
    for (name, sources), own in sorted(by_place.items(), key=lambda entry: -is_on_path[entry[1]].sum())[:_MOST_PLACES]:
        if not len(draining := calls[own][is_on_path[own]]):
            continue
        title = ngettext(
            "{call} makes the host wait for the device, which then runs dry.",
            "{call} makes the host wait for the device {count:,} times, and each time the device runs dry.",
            len(draining),
        )
        fix = _("Keep the value on the device, read it less often, or copy it with non_blocking=True.")
        where = (
            _("It is under {line}.").format(line=sources[0]) if sources else _("with_stack=True would give its line.")
        )
        yield Suggestion(
            title.format(call=name, count=len(draining)),
            f"{fix} {where}",
            Changes(trims=[Trim(_("{call} without waiting").format(call=name), partial(_waits_into, ends[own]))]),
            _("the host goes on without waiting"),
            next_tasks(subject.part, host.end_ns[draining]),
            int(host.slice[draining[0]]),
            sources,
        )


def _calls_ending_at(host: HostCalls, network: Network, events: Ints) -> Ints:
    """The synchronising call that each of these moments ends."""
    calls = host.at(network.events.thread[events], network.events.time_ns[events])
    while (is_inner := (host.end_ns[calls] < network.events.time_ns[events]) & (host.caller[calls] >= 0)).any():
        calls = np.where(is_inner, host.caller[calls], calls)
    return calls


def _waits_into(events: Ints, network: Network) -> Ints:
    return np.where((network.edges.kind == Wait.SYNC) & np.isin(network.edges.target, events), WHOLE_EDGE, 0)
