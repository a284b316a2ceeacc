"""`merged_swimlane.json`: a Chrome trace that restates the timings and the graph."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Floats, Ints, gather, groups, no_rows, run_starts
from viewer.core.model.columns import Ragged, Text, take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.timeline import Counter, EventIndex
from viewer.core.progress import blocks
from viewer.core.readers.chrome import plain
from viewer.core.readers.chrome.args import read_again
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.cores import HUB, Core, core_type
from viewer.core.readers.pypto.json_types import signed
from viewer.core.readers.pypto.timings import Timings, is_simulators
from viewer.core.readers.pypto.topology import STATIC_OP_BITS, Topology, in_key_order, infer_op_bits

_NAME = re.compile(r"(\d{1,9})-(\d{1,6})-(\d{1,7})--?\d+-(-?\d{1,9})\((.*)\)", re.S)
_HINT = re.compile(r"rootHash:([-\w]+), callOpMagic:(-?\d{1,18}), leafHash:([-\w]+)")
_CORE = re.compile(r"(AIC|AIV|HUB|AI-CPU)_(\d+)")


@dataclass(frozen=True, eq=False)
class Swimlane:
    topology: Topology
    has_edges: bool
    timings: Timings
    fake_count: int
    guessed_edges: int
    counters: tuple[Counter, ...]
    events: EventIndex


def looks_like_swimlane(head: str) -> bool:
    return "callOpMagic:" in head or ('"Machine View"' in head and bool(_CORE.search(head)))


def read_swimlane(path: Path, notes: NoteLog, with_edges: bool) -> Swimlane:
    timeline = read_timeline([path], notes, preview=plain.parts_of)
    slices = timeline.slices
    is_task = slices.name.where(_NAME.fullmatch) & slices.is_span
    rows = np.flatnonzero(is_task)
    if not len(rows):
        raise InputError(path, N_("it holds no task slices"))
    notes.add(NoteKind.SKIPPED, path, N_("a slice that is not named like a task was skipped"), int((~is_task).sum()))

    processes = timeline.processes
    listed = (_core(processes.thread_name(*thread)) for thread in processes.named_threads())
    cores = sorted({core for core in listed if core}, key=lambda core: core.sort_key)
    lane_cores = [_core(lane.name) for lane in timeline.lanes]
    core = np.array([cores.index(c) if c else NONE for c in lane_cores])[slices.lane[rows]]
    real = core >= 0  # the rest are on the fake core, with invented times

    topology = _describe(timeline, rows)
    source, target, guessed = _edges(timeline, rows) if with_edges else (no_rows(), no_rows(), 0)
    topology = replace(
        topology,
        core_type=Text.of(c.type if c else "" for c in lane_cores).take(slices.lane[rows]),
        label=topology.label.map(lambda label: "" if label == "fake" else label),
        leaf_index=np.where(real | (topology.leaf_hash != 0), topology.leaf_index, NONE),  # invented with the time
        successors=Ragged.grouped(source, topology.ident[target], len(rows)),
    )
    start_ns, end_ns, event = slices.start_ns[rows], slices.end_ns[rows], slices.event[rows]
    # Only the simulator times hubs, and only it lists cores that ran nothing.
    simulated = is_simulators(path) or any(stated.type == HUB or stated not in lane_cores for stated in cores)
    timings = Timings(
        path,
        tuple(cores),
        core,
        topology.batch,
        topology.ident,
        topology.leaf_index,
        start_ns,
        end_ns,
        event,
        simulated,
    )
    return Swimlane(
        topology=in_key_order(topology, path, NoteLog()),  # a task that ran twice is no fault here
        has_edges=bool(len(source)),
        timings=take_rows(timings, real),
        fake_count=int((~real).sum()),
        guessed_edges=guessed,
        counters=tuple(replace(counter, group=Message("Counters derived by PyPTO")) for counter in timeline.counters),
        events=timeline.events,
    )


def _core(lane_name: str) -> Core | None:
    match = _CORE.fullmatch(lane_name)
    return Core(core_type(match[1]), int(match[2])) if match else None


def _describe(timeline: ChromeTimeline, rows: Ints) -> Topology:
    """A task for each of these slices, from its name and its hint."""
    names, hints = timeline.slices.name.take(rows), timeline.picked_text("event-hint", rows)
    numbers, labels = np.empty((len(rows), 7), np.int64), []
    for block in blocks(len(rows)):
        for place in block:
            name, hint = _NAME.fullmatch(names[place]), _HINT.search(hints[place])
            assert name is not None
            hashes = (signed(hint[1]), int(hint[2]), signed(hint[3])) if hint else (0, NONE, 0)
            numbers[place] = (*map(int, name.groups()[:4]), *hashes)
            labels.append(name[5])
    batch, func_index, op_index, leaf_index, root_hash, opmagic, leaf_hash = numbers.T

    ident = timeline.picked_ids("taskId", rows) & 0xFFFFFFFF
    op_bits = infer_op_bits(ident)
    if not np.array_equal(ident, func_index << op_bits | op_index):  # made from a static graph, where all are 0
        op_bits = 20 if func_index.any() else STATIC_OP_BITS
        ident = (func_index << op_bits | op_index) & 0xFFFFFFFF
    return replace(
        Topology.bare(batch, ident, op_bits),
        label=Text.of(labels),
        merge_hint=timeline.picked_text("hashOrder-hint", rows),
        root_hash=root_hash,
        opmagic=opmagic,
        leaf_hash=leaf_hash,
        leaf_index=leaf_index,
        wrap_id=timeline.picked_ids("wrapId", rows),
    )


def _edges(timeline: ChromeTimeline, rows: Ints) -> tuple[Ints, Ints, int]:
    """Each arrow's ends, as places in `rows`; and how many could as well belong to another slice.

    Simulated hubs are a nanosecond apart, so times are read again here without rounding.
    """
    slices, flows = timeline.slices, timeline.flows
    lanes = {(thread.pid, thread.tid): number for number, thread in enumerate(timeline.threads)}
    wanted = {*slices.event[rows].tolist(), *flows.source_event.tolist(), *flows.target_event.tolist()}
    placed = {
        number: (lanes.get((str(event.pid), str(event.tid)), NONE), _microseconds(event.ts), _microseconds(event.dur))
        for number, event in read_again(timeline.events)
        if number in wanted
    }
    boxes, tails, heads = (
        np.array([placed.get(number, (NONE, 0, 0)) for number in events.tolist()], np.float64).reshape(-1, 3).T
        for events in (slices.event[rows], flows.source_event, flows.target_event)
    )
    source, source_tied = _nearest(slices.lane[rows], boxes[1] + boxes[2], tails[0], tails[1])
    target, target_tied = _nearest(slices.lane[rows], boxes[1], heads[0], heads[1])
    found = (source >= 0) & (target >= 0)
    return source[found], target[found], source_tied + target_tied + int((~found).sum())


def _microseconds(raw: msgspec.Raw) -> float:
    try:
        return float(np.clip(float(bytes(raw).strip(b'"')), -1e16, 1e16))
    except ValueError:
        return 0


def _nearest(lane: Ints, edge_us: Floats, point_lane: Floats, point_us: Floats) -> tuple[Ints, int]:
    """An arrow leaves at a slice's very end, which may be the start of the next one; so match by distance."""
    nearest, tied = np.full(len(point_us), NONE), np.zeros(len(lane), np.bool_)
    for number, members in groups(lane):
        members = members[np.argsort(edge_us[members], kind="stable")]
        times_us, points = edge_us[members], point_lane == number
        nearest[points] = members[np.searchsorted((times_us[:-1] + times_us[1:]) / 2, point_us[points])]
        repeated = ~run_starts(times_us)
        tied[members] = repeated | np.roll(repeated, -1)
    return nearest, int(gather(tied, nearest, False).sum())
