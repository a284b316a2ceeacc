"""The ranges that a trace marks, and where among them each task was launched."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.model.arrays import (
    NO_TIME,
    NONE,
    Flags,
    Ints,
    distinct,
    gather,
    groups,
    mask_of,
    max_by,
    min_by,
    no_rows,
    run_starts,
)
from viewer.core.model.columns import Text
from viewer.core.model.marker_names import NOTHING
from viewer.core.model.part import Part
from viewer.core.model.runtime import RuntimeNames
from viewer.core.model.timeline import Links
from viewer.core.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Ranges:
    """Some of the calls, by thread and start. Nesting only these is much cheaper than nesting all."""

    calls: HostCalls
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def start_ns(self) -> Ints:
        return self.calls.start_ns[self.rows]

    @cached_property
    def end_ns(self) -> Ints:
        return self.calls.end_ns[self.rows]

    @cached_property
    def thread(self) -> Ints:
        return self.calls.thread[self.rows]

    @cached_property
    def name(self) -> Text:
        return self.calls.name.take(self.rows).compact()

    @cached_property
    def parent(self) -> Ints:
        """The range around each, or NONE."""
        parent, middle_ns = np.arange(len(self)) - 1, self.start_ns + (self.end_ns - self.start_ns) // 2
        for _, own in groups(self.thread):
            reach_ns = np.append(NO_TIME, np.maximum.accumulate(self.end_ns[own])[:-1])
            parent[own[reach_ns <= middle_ns[own]]] = NONE
        self._climb(parent, parent, middle_ns)
        return parent

    def named(self, *patterns: str) -> Ranges:
        """Those whose names fit any of the patterns."""
        fits = np.array(list(map(_search_for(patterns), self.name.values)), np.bool_)
        return Ranges(self.calls, self.rows[fits[self.name.ids]] if fits.any() else no_rows())

    def around(self, calls: Ints) -> Ints:
        """The innermost range that is or holds each call, or NONE."""
        if not len(self):
            return np.full(len(calls), NONE)
        found = np.searchsorted(self.rows, calls, "right") - 1
        found[self.thread[found] != self.calls.thread[calls]] = NONE
        self._climb(found, self.parent, self.calls.start_ns[calls])
        return found

    def during(self, time_ns: Ints) -> Flags:
        """Which times are within a range, on whatever thread."""
        if not len(self):
            return np.zeros(len(time_ns), np.bool_)
        order = np.argsort(self.start_ns, kind="stable")
        reach_ns = np.append(NO_TIME, np.maximum.accumulate(self.end_ns[order]))
        is_within: Flags = time_ns < reach_ns[np.searchsorted(self.start_ns[order], time_ns, "right")]
        return is_within

    def _climb(self, found: Ints, parent: Ints, time_ns: Ints) -> None:
        """Move outwards from each range that has ended by its time."""
        searching = np.flatnonzero(found >= 0)
        while len(searching := searching[self.end_ns[found[searching]] <= time_ns[searching]]):
            checkpoint()
            found[searching] = parent[found[searching]]
            searching = searching[found[searching] >= 0]


@dataclass(frozen=True, eq=False)
class Marks:
    """A part's markers, and the call that asked for each task."""

    marked: Ranges
    """The calls that are markers of any kind. One pass over all calls finds them, and the rest need no second look."""
    origin: Ints
    """By task: the framework's call that launched it, or NONE."""
    launched_ns: Ints
    """A task with no call has the time of the last one before it that has one, or else NO_TIME."""
    links: Links
    """From call to call."""

    @staticmethod
    def of(part: Part, host: HostCalls) -> Marks:
        """The ranges on the device's own lanes serve only if no thread that launches tasks has any."""
        on_host, patterns, slices = _on_the_host(part, host), _range_patterns(host.runtime), part.slices
        is_of_device = np.array([not lane.thread for lane in part.lanes], np.bool_)
        rows = np.flatnonzero(is_of_device[slices.lane] & (slices.task < 0))
        rows = rows[slices.name.take(rows).compact().where(_search_for(patterns))]
        if not len(rows):
            return on_host
        launching_threads = distinct(host.thread[on_host.origin[on_host.origin >= 0]])
        is_marked = np.isin(on_host.ranges(*patterns).thread, launching_threads).any()
        return on_host if is_marked else _on_the_device(part, host.runtime, rows)

    @property
    def calls(self) -> HostCalls:
        return self.marked.calls

    def ranges(self, *patterns: str) -> Ranges:
        return self.marked.named(*patterns)


def carried_on(values: Ints) -> Ints:
    """Each NONE replaced by the last value before it."""
    return values[np.maximum.accumulate(np.where(values >= 0, np.arange(len(values)), 0))]


def _range_patterns(runtime: RuntimeNames) -> list[str]:
    names = runtime.markers
    phases = names.forward, names.backward, names.optimizer, names.prefill, names.decode
    nodes = names.autograd_node, names.bare_autograd_node
    return [runtime.module, names.layer_range, *names.serving_steps, *phases, *nodes]


def _search_for(patterns: Sequence[str]) -> Callable[[str], bool]:
    """One pattern for all, without their groups' names, which may clash."""
    search = re.compile(re.sub(r"\(\?P<\w+>", "(", "|".join(patterns) or NOTHING)).search
    return lambda name: bool(search(name))


def _on_the_host(part: Part, host: HostCalls) -> Marks:
    call_of, links = np.full(len(part.slices), NONE, np.int32), part.links
    call_of[host.slice] = np.arange(len(host), dtype=np.int32)
    source, target, task = call_of[links.source], call_of[links.target], part.slices.task[links.target]
    is_launch, is_between_calls = (source >= 0) & (task >= 0), (source >= 0) & (target >= 0)
    marked = _markers_among(host)
    origin = _before_the_queue(
        marked.named(host.runtime.dequeue), _earliest(host, source[is_launch], task[is_launch], len(part.tasks))
    )
    order, launched_ns = part.tasks.start_order, np.empty(len(origin), np.int64)
    launched_ns[order] = gather(host.start_ns, carried_on(origin[order]), NO_TIME)
    return Marks(marked, origin, launched_ns, Links(source[is_between_calls], target[is_between_calls]))


def _markers_among(host: HostCalls) -> Ranges:
    """Only the names in use are searched, as every kernel's name is among the others."""
    names, is_marker = host.name, _search_for([*_range_patterns(host.runtime), host.runtime.dequeue])
    fits = mask_of(names.ids, len(names.values))
    fits[fits] = [is_marker(names.values[used]) for used in np.flatnonzero(fits).tolist()]
    return Ranges(host, np.flatnonzero(fits[names.ids]))


def _earliest(host: HostCalls, call: Ints, task: Ints, task_count: int) -> Ints:
    """The runtime's launch is linked to a task too, but may be on a thread of its own."""
    start_ns = host.start_ns[call]
    is_first = start_ns == min_by(task, start_ns, task_count)[task]
    return max_by(task[is_first], call[is_first], task_count, NONE)


def _before_the_queue(dequeues: Ranges, origin: Ints) -> Ints:
    """The origins, with the call that queued a task in place of a launch by the queue's thread."""
    host, threads = dequeues.calls, dequeues.thread[run_starts(dequeues.thread)]
    queued = np.flatnonzero(np.isin(gather(host.thread, origin, NONE), threads))
    if not len(queued):
        return origin
    put, taken = host.queue_pairs
    put_by = max_by(np.searchsorted(dequeues.rows, taken), put, len(dequeues), NONE)
    asker, origin = gather(put_by, dequeues.around(origin[queued]), NONE), origin.copy()
    origin[queued] = np.where(asker >= 0, asker, origin[queued])
    return origin


def _on_the_device(part: Part, runtime: RuntimeNames, rows: Ints) -> Marks:
    """As if one thread had made these slices, and had launched each task at its middle."""
    slices, tasks = part.slices, part.tasks
    middle_ns = tasks.start_ns + tasks.duration_ns // 2
    start_ns, end_ns = np.append(slices.start_ns[rows], middle_ns), np.append(slices.end_ns[rows], middle_ns)
    name = Text.concat([slices.name.take(rows).compact(), Text.repeat("", len(tasks))])
    order = np.lexsort((~end_ns, start_ns))
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order))
    shown, thread = np.append(rows, tasks.first_slice)[order], np.zeros(len(order), np.int64)
    calls = HostCalls(("",), shown, thread, name.take(order), start_ns[order], end_ns[order], runtime, Links.none())
    return Marks(Ranges(calls, np.sort(place[: len(rows)])), place[len(rows) :], middle_ns, Links.none())
