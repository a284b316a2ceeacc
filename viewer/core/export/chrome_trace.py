"""A time range as a Chrome trace of its own: an excerpt, which npuscope and Perfetto both open."""

import gzip
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, count
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.analysis.scope import TimeRange
from viewer.core.errors import InputError, NpuscopeError
from viewer.core.export.cutting import Cut, lists_by, without_folders_in_names
from viewer.core.export.writer import Inputs, replacing
from viewer.core.messages import N_, Message
from viewer.core.model import excerpt
from viewer.core.model.arrays import Ints, groups
from viewer.core.model.excerpt import CounterRecord, ExcerptHeader, LaneRecord, PartRecord, SliceMark
from viewer.core.model.notes import Note, NoteKind
from viewer.core.model.timeline import SliceFlag, Slices
from viewer.core.names import encodable
from viewer.core.progress import blocks, checkpoint, report
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.privacy import without_folders, without_private_args
from viewer.core.workspace.slice_args import SliceArgs, args_of_slices
from viewer.core.workspace.what_if import measured_behind

_Event = dict[str, object]
_DEEPEST = 250
"""Perfetto drops slices that are nested much further."""
_encode = msgspec.json.Encoder(enc_hook=str).encode  # a `Message` is written in English


def write_range(
    parts: Sequence[tuple[AnalysedPart, TimeRange]], path: Path, inputs: Inputs, *, include_private: bool = False
) -> tuple[Note, ...]:
    """The parts are of one run, and each range is on its part's own clock. The notes say what was left out.

    Paths and call stacks are written only with `include_private`.
    """
    if any(begin_ns >= end_ns for _, (begin_ns, end_ns) in parts):
        raise NpuscopeError(Message("the time range is empty: it must end after it begins"))
    cuts = [
        Cut.of(
            analysed.part if include_private else without_folders_in_names(analysed.part),
            range_ns,
            with_stack_frames=include_private,
        )
        for analysed, range_ns in parts
    ]
    if all(cut.is_empty for cut in cuts):
        raise NpuscopeError(Message("nothing happens in this time range, so there is nothing to export"))
    notes = [
        Note(NoteKind.SKIPPED, str(path), Message("{part} was left out, as it has nothing in the range", part=name))
        for name in (cut.part.name for cut in cuts if cut.is_empty)
    ]
    cuts, ids = [cut for cut in cuts if not cut.is_empty], count(1)
    origin_ns = min(cut.first_ns for cut in cuts)
    layouts = [_ThreadLayout(cut, ids, origin_ns, has_company=len(cuts) > 1) for cut in cuts]
    first = parts[0][0]
    header = ExcerptHeader(
        excerpt.VERSION,
        str(measured_behind(first).run.format),
        origin_ns,
        [layout.record for layout in layouts],
        is_synthetic=any(note.kind is NoteKind.SYNTHETIC for note in first.run.notes_so_far()),
    )
    args = (_args_of(layout.cut, notes) for layout in layouts)
    if not include_private:
        left_out = Note(NoteKind.SKIPPED, str(path), N_("paths and call stacks were left out, as they may be private"))
        notes += [left_out for cut in cuts if cut.has_lost_stack_frames]
        args = (_without_private(by_row, left_out, notes) for by_row in args)
    events = (layout.events(number, by_row) for number, (layout, by_row) in enumerate(zip(layouts, args, strict=True)))
    _write(path, header, chain.from_iterable(events), inputs)
    return tuple(dict.fromkeys(notes))


def _args_of(cut: Cut, notes: list[Note]) -> dict[int, SliceArgs]:
    try:
        return args_of_slices(cut.part, cut.slices)
    except InputError as error:
        what = N_("it has changed or gone since it was opened, so the excerpt lacks its slices' args")
        notes.append(Note(NoteKind.MISSING, str(error.path), what))
        return {}


def _without_private(args: dict[int, SliceArgs], left_out: Note, notes: list[Note]) -> dict[int, SliceArgs]:
    kept = {}
    for row, (category, text) in args.items():
        checkpoint()
        kept[row] = SliceArgs(without_folders(category), text and without_private_args(text))
    if kept != args:
        notes.append(left_out)
    return kept


def _write(path: Path, header: ExcerptHeader, events: Iterator[_Event], inputs: Inputs) -> None:
    with (
        replacing(path, inputs) as stored,
        gzip.GzipFile("", "wb", 6, stored, mtime=0) if path.suffix == ".gz" else nullcontext(stored) as file,
    ):
        opening = _encode({excerpt.HEADER_KEY: header, "displayTimeUnit": "ns"})
        file.write(opening.removesuffix(b"}") + b',\n"traceEvents":[\n' + _encode(next(events)))
        file.writelines(b",\n" + _encode(event) for event in events)
        file.write(b"\n]}\n")


class _ThreadLayout:
    """One part's groups as processes, and its lanes as threads. Their ids rise in the order that they are shown."""

    def __init__(self, cut: Cut, ids: Iterator[int], origin_ns: int, has_company: bool) -> None:
        self.cut, self._ids, self._origin_ns = cut, ids, origin_ns
        self._prefix = f"{encodable(cut.part.name)}: " if has_company else ""
        self._pids: defaultdict[str, int] = defaultdict(ids.__next__)
        self._threads: dict[int, tuple[int, int]] = {}
        """The pid and tid of each slice, in the order that they are written."""
        slices, self._lanes = cut.part.slices, []
        by_lane = {lane: cut.slices[places] for lane, places in groups(slices.lane[cut.slices])}
        for number, lane in enumerate(cut.part.lanes):
            if number in by_lane or lane.core_type:  # an idle core counts towards utilisation
                pid, layers = self._pids[lane.group], _nested_layers(slices, by_lane.get(number, cut.slices[:0]))
                tids = [next(ids) for _ in layers]
                self._threads |= {row: (pid, tid) for tid, rows in zip(tids, layers, strict=True) for row in rows}
                traits = lane.core_type, lane.flat, lane.thread, lane.is_pipe
                self._lanes.append(LaneRecord(lane.group, lane.name, pid, tids, *traits))
        self._counters = [
            CounterRecord(
                counter.group,
                counter.name,
                self._pids[counter.group],
                tuple(counter.time_ns[np.isnan(counter.value)].tolist()),
            )
            for counter in cut.counters
        ]

    @property
    def record(self) -> PartRecord:
        part, capture = self.cut.part, self.cut.part.capture
        return PartRecord(
            name=encodable(part.name),
            range_ns=self.cut.range_ns,
            lanes=self._lanes,
            counters=self._counters,
            key_style=part.tasks.key_style,
            has_graph=part.edges is not None,
            has_kernels=part.kernels is not None,
            has_components=part.components is not None,
            is_simulated=capture.is_simulated,
            is_predicted=capture.is_predicted,
            replay_error_ns=capture.replay_error_ns,
            device=capture.device,
            chip=capture.chip.name,
            clock_mhz=capture.chip.clock_mhz,
            profiler_level=capture.profiler_level,
            assumed_ticks_per_us=capture.assumed_ticks_per_us,
            assumed_cube_cores=capture.assumed_cube_cores,
            how_to_learn_bounds=capture.how_to_learn_bounds,
        )

    def events(self, part_number: int, args: dict[int, SliceArgs]) -> Iterator[_Event]:
        yield from self._names()
        yield from self._slices(args)
        yield from self._flows()
        yield from self._samples()
        for record in self.cut.task_records(part_number):
            yield {"ph": "M", "name": "npuscope_task", "pid": self._pid_of_records, excerpt.EVENT_KEY: record}

    @property
    def _pid_of_records(self) -> int:
        return next(iter(self._pids.values()))

    def _names(self) -> Iterator[_Event]:
        for group, pid in self._pids.items():
            yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": f"{self._prefix}{group}"}}
            yield {"ph": "M", "name": "process_sort_index", "pid": pid, "args": {"sort_index": pid}}
        for lane in self._lanes:
            for tid in lane.tids:
                yield {"ph": "M", "name": "thread_name", "pid": lane.pid, "tid": tid, "args": {"name": lane.name}}
                yield {"ph": "M", "name": "thread_sort_index", "pid": lane.pid, "tid": tid, "args": {"sort_index": tid}}

    def _slices(self, args: dict[int, SliceArgs]) -> Iterator[_Event]:
        slices, links, rows = self.cut.part.slices, self.cut.links, list(self._threads)
        targets, is_linked = lists_by(links.source, links.target.tolist()), set(links.target.tolist())
        for block in blocks(len(rows)):
            report(N_("Writing the excerpt"), block.start / len(rows))
            for row in rows[block.start : block.stop]:
                start_ns, flags, task = int(slices.start_ns[row]), int(slices.flags[row]), int(slices.task[row])
                if flags & SliceFlag.INSTANT:
                    event = self._event("i", slices.name[row], row, start_ns)
                else:
                    event = self._event("X", slices.name[row], row, start_ns)
                    event["dur"] = _microseconds(int(slices.end_ns[row]) - start_ns)
                category, own_args = args.get(row, SliceArgs())
                if category:
                    event["cat"] = category
                if own_args:
                    event["args"] = msgspec.Raw(own_args)
                mark = SliceMark(row, task, targets.get(row, ()), bool(flags & SliceFlag.UNFINISHED))
                if row in is_linked or mark != SliceMark(row):
                    event[excerpt.EVENT_KEY] = mark
                yield event

    def _flows(self) -> Iterator[_Event]:
        """For other viewers, which find a flow's slices by time and so cannot draw one that runs backwards."""
        cut, slices, first_slice = self.cut, self.cut.part.slices, self.cut.part.tasks.first_slice
        for name, sources, targets in (
            ("link", cut.links.source, cut.links.target),
            ("dependency", first_slice[cut.edge_source], first_slice[cut.edge_target]),
        ):
            leaves_ns = slices.start_ns[sources]
            is_drawn = (sources >= 0) & (targets >= 0)
            is_drawn &= (leaves_ns <= slices.start_ns[targets]) | (leaves_ns < slices.end_ns[targets])
            for source, target in zip(sources[is_drawn].tolist(), targets[is_drawn].tolist(), strict=True):
                flow, time_ns = {"cat": name, "id": next(self._ids)}, int(slices.start_ns[source])
                yield self._event("s", name, source, time_ns) | flow
                yield self._event("f", name, target, max(time_ns, int(slices.start_ns[target]))) | flow | {"bp": "e"}

    def _samples(self) -> Iterator[_Event]:
        for counter in self.cut.counters:
            series = {"ph": "C", "name": counter.name, "pid": self._pids[counter.group]}
            for time_ns, value in zip(counter.time_ns.tolist(), counter.value.tolist(), strict=True):
                if math.isfinite(value):
                    yield {**series, "ts": _microseconds(time_ns - self._origin_ns), "args": {"value": value}}

    def _event(self, phase: str, name: str, row: int, time_ns: int) -> _Event:
        pid, tid = self._threads[row]
        return {"ph": phase, "name": name, "pid": pid, "tid": tid, "ts": _microseconds(time_ns - self._origin_ns)}


def _nested_layers(slices: Slices, rows: Ints) -> list[list[int]]:
    """One lane's slices, dealt into as few lists as it takes for those of each to nest. There is at least one."""
    rows = rows[np.lexsort((-slices.end_ns[rows], slices.start_ns[rows]))]
    times_ns = zip(slices.start_ns[rows].tolist(), slices.end_ns[rows].tolist(), strict=True)
    layers: list[tuple[list[int], list[int]]] = [([], [])]
    for row, (start_ns, end_ns) in zip(rows.tolist(), times_ns, strict=True):
        for members, open_until_ns in layers:
            while open_until_ns and open_until_ns[-1] <= start_ns:
                open_until_ns.pop()
            if not open_until_ns or (end_ns <= open_until_ns[-1] and len(open_until_ns) < _DEEPEST):
                members.append(row)
                open_until_ns.append(end_ns)
                break
        else:
            layers.append(([row], [end_ns]))
    return [members for members, _ in layers]


def _microseconds(time_ns: int) -> msgspec.Raw:
    return msgspec.Raw(b"%d.%03d" % divmod(time_ns, 1000))
