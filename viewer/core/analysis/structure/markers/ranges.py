"""The ranges that a trace marks, and where among them each task was launched."""

from __future__ import annotations

import re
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
    max_by,
    min_by,
    no_rows,
    run_starts,
)
from viewer.core.model.columns import Text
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
        return np.less(time_ns, reach_ns[np.searchsorted(self.start_ns[order], time_ns, "right")])

    def _climb(self, found: Ints, parent: Ints, time_ns: Ints) -> None:
        """Move outwards from each range that has ended by its time."""
        searching = np.flatnonzero(found >= 0)
        while len(searching := searching[self.end_ns[found[searching]] <= time_ns[searching]]):
            checkpoint()
            found[searching] = parent[found[searching]]
            searching = searching[found[searching] >= 0]


@dataclass(frozen=True, eq=False)
class Marks:
    """A part's calls, and the one that asked for each task."""

    calls: HostCalls
    origin: Ints
    """By task: the framework's call that launched it, or NONE."""
    launched_ns: Ints
    """A task with no call has the time of the last one before it that has one, or else NO_TIME."""
    links: Links
    """From call to call."""

    @staticmethod
    def of(part: Part, host: HostCalls) -> Marks:
        """The ranges on the device's own lanes serve only if no thread that launches tasks has any."""
        on_host, patterns = _on_the_host(part, host), _range_patterns(host.runtime)
        slices, searches = part.slices, [re.compile(pattern).search for pattern in patterns]
        is_of_device = np.array([not lane.thread for lane in part.lanes], np.bool_)
        rows = np.flatnonzero(is_of_device[slices.lane] & (slices.task < 0))
        rows = rows[slices.name.take(rows).compact().where(lambda name: any(search(name) for search in searches))]
        if not len(rows):
            return on_host
        launching_threads = distinct(host.thread[on_host.origin[on_host.origin >= 0]])
        is_marked = np.isin(on_host.ranges(*patterns).thread, launching_threads).any()
        return on_host if is_marked else _on_the_device(part, host.runtime, rows)

    def ranges(self, *patterns: str) -> Ranges:
        """The calls whose names fit any of the patterns."""
        searches, names = [re.compile(pattern).search for pattern in patterns], self.calls.name
        fitting = [name for name in self._used_names for search in searches if search(names.values[name])]
        if not fitting:
            return Ranges(self.calls, no_rows())
        fits = np.zeros(len(names.values), np.bool_)
        fits[fitting] = True
        return Ranges(self.calls, np.flatnonzero(fits.take(names.ids)))

    @cached_property
    def _used_names(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.calls.name.ids)).tolist()


def carried_on(values: Ints) -> Ints:
    """Each NONE replaced by the last value before it."""
    return values[np.maximum.accumulate(np.where(values >= 0, np.arange(len(values)), 0))]


def _range_patterns(runtime: RuntimeNames) -> list[str]:
    names = runtime.markers
    phases = names.forward, names.backward, names.optimizer, names.prefill, names.decode
    return [runtime.module, names.layer_range, names.autograd_node, *names.serving_steps, *phases]


def _on_the_host(part: Part, host: HostCalls) -> Marks:
    call_of, links = np.full(len(part.slices), NONE, np.int32), part.links
    call_of[host.slice] = np.arange(len(host), dtype=np.int32)
    source, target, task = call_of[links.source], call_of[links.target], part.slices.task[links.target]
    is_launch, is_between_calls = (source >= 0) & (task >= 0), (source >= 0) & (target >= 0)
    origin = _before_the_queue(host, _earliest(host, source[is_launch], task[is_launch], len(part.tasks)))
    order, launched_ns = part.tasks.start_order, np.empty(len(origin), np.int64)
    launched_ns[order] = gather(host.start_ns, carried_on(origin[order]), NO_TIME)
    return Marks(host, origin, launched_ns, Links(source[is_between_calls], target[is_between_calls]))


def _earliest(host: HostCalls, call: Ints, task: Ints, task_count: int) -> Ints:
    """The runtime's launch is linked to a task too, but may be on a thread of its own."""
    start_ns = host.start_ns[call]
    is_first = start_ns == min_by(task, start_ns, task_count)[task]
    return max_by(task[is_first], call[is_first], task_count, NONE)


def _before_the_queue(host: HostCalls, origin: Ints) -> Ints:
    """The origins, with the call that queued a task in place of a launch by the queue's thread."""
    dequeues = Ranges(host, np.flatnonzero(host.named(host.runtime.dequeue)))
    threads = dequeues.thread[run_starts(dequeues.thread)]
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
    return Marks(calls, place[len(rows) :], middle_ns, Links.none())
