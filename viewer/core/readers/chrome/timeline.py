"""A Chrome trace laid out in lanes, before anything is known about who wrote it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, find_sorted, gather, groups, number_rows
from viewer.core.model.builder import arrange, draft_slices, focus_of
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.excerpt import HEADER_KEY
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Part
from viewer.core.model.tasks import Tasks
from viewer.core.model.timeline import Counter, EventIndex, Lane, Links, Slices
from viewer.core.names import natural_key
from viewer.core.readers.chrome.events import FlowPoints, Picked, Samples, pid_and_tid, track_of
from viewer.core.readers.chrome.flows import Flows, bind_flows
from viewer.core.readers.chrome.pairing import pair_spans
from viewer.core.readers.chrome.picking import TIMES
from viewer.core.readers.chrome.previews import EventPreviews
from viewer.core.readers.chrome.processes import Processes
from viewer.core.readers.chrome.stream import EventFile, read_events
from viewer.core.readers.previews import previews_are_wanted

_ASYNC = "\0async "
"""Starts the made-up tid of a lane of async spans, which belong to no thread."""


@dataclass(frozen=True)
class Thread:
    """Where a lane came from."""

    pid: str
    tid: str
    process_name: str


@dataclass(frozen=True, eq=False)
class ChromeTimeline:
    """A Chrome trace as read. Its slices have no tasks yet: which are work is for each producer's reader to say."""

    path: Path
    lanes: tuple[Lane, ...]
    threads: tuple[Thread, ...]
    """One per lane."""
    slices: Slices
    category: Text
    """One per slice."""
    counters: tuple[Counter, ...]
    flows: Flows
    flow_points: FlowPoints
    events: EventIndex
    picked: dict[str, Picked]
    processes: Processes
    properties: dict[str, Any]

    def on_lanes(self, test: Callable[[Lane, Thread], object]) -> Flags:
        """Which slices are spans on a lane that passes the test."""
        passes = np.array([bool(test(*pair)) for pair in zip(self.lanes, self.threads, strict=True)], np.bool_)
        return np.logical_and(passes[self.slices.lane], self.slices.is_span)

    def picked_text(self, name: str, rows: Ints) -> Text:
        """An arg of these slices; empty where one lacks it."""
        if name not in self.picked:
            return Text.repeat("", len(rows))
        text: Text = self.picked[name].values
        return text.gather(self._places(name, rows))

    def picked_ids(self, name: str, rows: Ints) -> Ints:
        """An arg of these slices; NONE where one lacks it."""
        if name not in self.picked:
            return np.full(len(rows), NONE)
        return gather(self.picked[name].values, self._places(name, rows), NONE)

    def picked_times(self, rows: Ints) -> Floats | None:
        """The bound components of these slices, NaN where one lacks them; None if the trace has none."""
        if TIMES not in self.picked or np.isnan(self.picked[TIMES].values).all():
            return None
        padded: Floats = np.vstack([self.picked[TIMES].values, np.full(5, np.nan)])
        return padded[self._places(TIMES, rows)]

    def links(self, notes: NoteLog) -> Links:
        """Every arrow with a slice at both ends."""
        bound = self.flows.is_bound
        notes.add(
            NoteKind.SKIPPED, self.path, N_("a flow arrow with an end on no slice was skipped"), int((~bound).sum())
        )
        return Links(self.flows.source[bound], self.flows.target[bound])

    def part(self, name: str, slices: Slices, tasks: Tasks, notes: NoteLog, how_to_learn_bounds: str = "") -> Part:
        """A part with these lanes and counters. `slices` are this timeline's, with their tasks set."""
        capture = Capture(
            focus_ns=focus_of(slices, self.path, notes),
            incomplete=notes.incomplete(self.path),
            how_to_learn_bounds=how_to_learn_bounds,
        )
        return Part(name, self.lanes, slices, tasks, self.counters, events=self.events, capture=capture)

    def only(self, pids: set[str]) -> ChromeTimeline:
        """The timeline of some of the processes, with the arrows that stay within them."""
        kept_lanes = np.array([thread.pid in pids for thread in self.threads], np.bool_)
        kept = kept_lanes[self.slices.lane]
        new_lane = np.where(kept_lanes, np.cumsum(kept_lanes) - 1, NONE)
        new_row = np.where(kept, np.cumsum(kept) - 1, NONE)
        slices = take_rows(self.slices, kept)
        flows = self.flows
        flows = take_rows(flows, gather(kept, flows.source, True) & gather(kept, flows.target, True))
        headings = {self.processes.groups.get(pid) for pid in pids}
        return replace(
            self,
            lanes=tuple(lane for lane, keep in zip(self.lanes, kept_lanes, strict=True) if keep),
            threads=tuple(thread for thread in self.threads if thread.pid in pids),
            slices=replace(slices, lane=new_lane[slices.lane].astype(np.int32)),
            category=self.category.take(kept),
            counters=tuple(counter for counter in self.counters if counter.group in headings),
            flows=replace(
                flows,
                source=gather(new_row, flows.source, NONE),
                target=gather(new_row, flows.target, NONE),
            ),
        )

    def with_own_flows(self) -> ChromeTimeline:
        """After `only`: the arrows as they would be, had no other process used the same flow ids."""
        lane = _lanes_of(self.flow_points.track, self.threads)
        points = take_rows(self.flow_points, lane >= 0)
        return replace(self, flows=bind_flows(points, lane[lane >= 0], self.slices, self.path, NoteLog()))

    def _places(self, name: str, rows: Ints) -> Ints:
        return find_sorted(self.picked[name].event, self.slices.event[rows])


def read_timeline(
    paths: Sequence[Path],
    notes: NoteLog,
    within: range | None = None,
    preview: Callable[[ChromeTimeline, NoteLog], Sequence[Part]] | None = None,
) -> ChromeTimeline:
    """Several paths are pieces of one trace, in order. `within` is for a trace that is only some bytes of its file.

    `preview` makes parts of a timeline that holds only the first events.
    """
    on_block = None
    if preview and previews_are_wanted():
        on_block = EventPreviews(paths, lambda file, notes: preview(_laid_out(file, notes), notes)).offer_if_due
    return _laid_out(read_events(paths, notes, within=within, on_block=on_block), notes)


def _laid_out(file: EventFile, notes: NoteLog) -> ChromeTimeline:
    what = N_("it is an excerpt of one time range; near its edges, the device may look idle when it was not")
    notes.add(NoteKind.CUT_SHORT, file.path, what, HEADER_KEY in file.properties)  # whichever reader takes it
    events, spans = file.events, file.events.spans
    paired = pair_spans(spans, file.path, notes)

    track = spans.track
    if paired.is_async.any():
        track = _with_async_tracks(track, spans.category, paired.is_async)
    if not paired.is_slice.all():
        track = track.take(paired.is_slice)
    used = [pid_and_tid(track.values[number]) for number in np.flatnonzero(np.bincount(track.ids))]
    processes = Processes(events.metadata, {pid for pid, _ in used} | set(events.samples.pid.values))
    used.sort(key=lambda pair: (*processes.sort_key(*pair)[:2], pair[1].startswith(_ASYNC), processes.sort_key(*pair)))
    threads = tuple(Thread(pid, tid, processes.name(pid)) for pid, tid in used)

    # TensorCast rounds each start and duration to 1 us, so neighbours overlap without nesting.
    flat = "simulation_shapes" in events.picked
    lanes = tuple(Lane(processes.groups[pid], _lane_name(processes, pid, tid), flat=flat) for pid, tid in used)
    rows = np.flatnonzero(paired.is_slice)
    draft = draft_slices(
        _lanes_of(track, threads),
        spans.time_ns[rows],
        paired.end_ns[rows],
        spans.name.take(rows),
        flags=paired.flags[rows],
        event=spans.event[rows],
    )
    slices, order = arrange(lanes, draft)
    del draft  # the peak of memory is here
    return ChromeTimeline(
        path=file.path,
        lanes=lanes,
        threads=threads,
        slices=slices,
        category=spans.category.take(rows[order]),
        counters=_counters(events.samples, processes),
        flows=bind_flows(events.flow_points, _lanes_of(events.flow_points.track, threads), slices, file.path, notes),
        flow_points=events.flow_points,
        events=EventIndex(tuple(file.blocks), spans.event[paired.begins], spans.event[paired.ends]),
        picked=events.picked,
        processes=processes,
        properties=file.properties,
    )


def _lanes_of(tracks: Text, threads: Sequence[Thread]) -> Ints:
    numbers = {track_of(thread.pid, thread.tid): number for number, thread in enumerate(threads)}
    return np.array([numbers.get(value, NONE) for value in tracks.values], np.int32)[tracks.ids]


def _with_async_tracks(track: Text, category: Text, is_async: Flags) -> Text:
    rows = np.flatnonzero(is_async)
    numbers, firsts = number_rows(track.ids[rows], category.ids[rows])
    names = [track_of(pid_and_tid(track[row])[0], _ASYNC + category[row]) for row in rows[firsts].tolist()]
    places = np.arange(len(track))
    places[rows] = len(track) + numbers
    return Text.concat([track, Text.of(names)]).take(places)


def _lane_name(processes: Processes, pid: str, tid: str) -> str:
    if tid.startswith(_ASYNC):
        return f"{tid.removeprefix(_ASYNC)} (async)".lstrip()
    return processes.thread_name(pid, tid)


def _counters(samples: Samples, processes: Processes) -> tuple[Counter, ...]:
    counters = []
    for _, rows in groups(number_rows(samples.pid.ids, samples.series.ids)[0]):
        rows = rows[np.argsort(samples.time_ns[rows], kind="stable")]
        pid, series = samples.pid[rows[0]], samples.series[rows[0]]
        place = (processes.sort_key(pid, ""), natural_key(series))
        counters.append((place, Counter(processes.groups[pid], series, samples.time_ns[rows], samples.value[rows])))
    return tuple(counter for _, counter in sorted(counters, key=lambda entry: entry[0]))
