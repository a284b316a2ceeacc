"""The simulator's traces. In a core's own file a process is a pipe; in the file of all cores, it is a core."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Ints, mask_of
from viewer.core.model.builder import SliceDraft, arrange, draft_of, focus_of, in_start_order, tasks_from_slices
from viewer.core.model.columns import Text, concat_rows
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernel_insides import CodeCounts, Instructions
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Part
from viewer.core.model.tasks import Arrows, Edges, Role
from viewer.core.model.timeline import EventIndex, Lane, Links
from viewer.core.names import natural_key
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.msprof_op import FORMAT
from viewer.core.readers.msprof_op.code_counts import read_code_counts
from viewer.core.readers.msprof_op.container import Container, SectionType
from viewer.core.readers.plan import Contents, ReadOptions
from viewer.core.readers.tolerance import Attempts
from viewer.core.storage.paths import real

CORE = re.compile(r"(core|group)\d+(\.\w+)?")
_NO_PIPES = ("CACHEMISS", "USERMARK")
_NO_INSTRUCTIONS = ("cache_time", "ccu_time")
"""Newer versions draw how long an instruction took to be fetched and issued."""
_SET, _WAIT = re.compile(r"set_(flag|event)", re.IGNORECASE), re.compile(r"wait_(flag|event)", re.IGNORECASE)
_TOOLKIT = re.compile(r"/(tikcpp|tikcfw|ascendc/include|asc/(impl|include)|ccec_compiler|bisheng\w*|auto_gen)/")


class SimulationFiles(NamedTuple):
    """The files of one launch."""

    traces: tuple[Path, ...]
    visualized: Path | None = None
    """It holds the trace of all cores again, which is read only if there is no other."""


@dataclass(frozen=True, eq=False)
class _Described:
    """One row per slice."""

    draft: SliceDraft
    address: Text
    stack: Text
    flag: Text


def interpret(timeline: ChromeTimeline, notes: NoteLog) -> Contents | None:
    """A trace that was found by itself, under any name."""
    return (
        Contents(FORMAT, [_part("main", [timeline], notes)])
        if timeline.properties.get("profilingType") == "op"
        else None
    )


def read_simulations(
    asked_for: Path, launches: Mapping[str, SimulationFiles], _: ReadOptions, notes: NoteLog
) -> Contents:
    """Each launch has a clock of its own, and so is a part."""
    attempts, parts = Attempts(asked_for, notes), []
    for name, launch in launches.items():
        timelines = [attempts.read(path, lambda file, notes: read_timeline([file], notes)) for path in launch.traces]
        if not any(timelines):
            timelines = [attempts.read(launch.visualized, _read_contained_timeline)]
        if drawn := [timeline for timeline in timelines if timeline and len(timeline.slices)]:
            code = attempts.read(launch.visualized, lambda file, notes: read_code_counts(Container(file, notes), NONE))
            parts.append(_part(name, drawn, notes, code))
    if not parts:
        raise attempts.nothing_read(N_("its traces hold no instruction"))
    return Contents(FORMAT, parts)


def _read_contained_timeline(path: Path, notes: NoteLog) -> ChromeTimeline:
    container = Container(path, NoteLog())  # its flaws are noted when its counts are read
    if not (payloads := container.payloads(SectionType.TRACE)):
        raise container.refusal(N_("it holds neither a kernel's duration nor a simulator's trace"))
    return read_timeline([path], notes, payloads[-1])


def _part(name: str, timelines: Sequence[ChromeTimeline], notes: NoteLog, code: CodeCounts | None = None) -> Part:
    lanes_of_files = [_lanes(timeline) for timeline in timelines]
    lanes = tuple(dict.fromkeys(lane for drawn in lanes_of_files for lane in drawn))
    lanes = tuple(sorted(lanes, key=lambda lane: (natural_key(lane.group), not lane.is_pipe)))
    described, flows, events = _joined(timelines, [np.array(list(map(lanes.index, drawn))) for drawn in lanes_of_files])
    slices, order = arrange(lanes, described.draft)

    is_on_a_pipe = np.array([lane.is_pipe for lane in lanes])[slices.lane]
    rows = in_start_order(
        slices, np.flatnonzero(is_on_a_pipe & slices.is_span & ~slices.name.equals(*_NO_INSTRUCTIONS))
    )
    lane, names = slices.lane[rows], slices.name.take(rows)
    role = np.where(names.where(_WAIT.match), Role.WAIT, Role.COMPUTE)
    slices, tasks = tasks_from_slices(slices, rows, Text.of(pipe.name for pipe in lanes).take(lane), role=role)

    core = Text.of(pipe.group for pipe in lanes).take(lane)
    source, target = _set_and_wait_pairs(names, core, described.flag.take(order[rows]))
    tail, head = (slices.task[np.argsort(order)[ends]] for ends in (flows.source, flows.target))
    is_new = (tail >= 0) & (head >= 0) & (tail != head) & (not len(source) or core.ids[tail] != core.ids[head])
    source, target = np.append(source, tail[is_new]), np.append(target, head[is_new])
    unmet = int(((role == Role.WAIT) & ~mask_of(target, len(tasks))).sum())
    notes.add(
        NoteKind.MISSING, timelines[0].path, N_("a flag is waited for, but the trace does not show who sets it"), unmet
    )
    arrows = Arrows(source, target, tasks.start_ns[source], tasks.end_ns[target])
    address, line = described.address.take(order[rows]), described.stack.take(order[rows]).map(_users_line)
    instructions = Instructions(address, line.or_else(_lines_at(address, code)) if code else line)
    return Part(
        name,
        lanes,
        slices,
        tasks,
        tuple(counter for timeline in timelines for counter in timeline.counters),
        events=events,
        edges=Edges.between(source, target, len(tasks), arrows),
        tables=ExtraTables(instructions, code),
        capture=Capture(
            focus_ns=focus_of(slices, timelines[0].path, notes),
            incomplete=notes.incomplete(*(timeline.path for timeline in timelines)),
            is_simulated=True,
        ),
    )


def _lanes(timeline: ChromeTimeline) -> list[Lane]:
    """A core's own file spreads a pipe over as many threads as it has instructions in flight. They share one lane."""
    folder = real(timeline.path).parent.name
    lanes = []
    for lane, thread in zip(timeline.lanes, timeline.threads, strict=True):
        process = thread.process_name or thread.pid
        if CORE.fullmatch(process):
            core, pipe = process, lane.name.removeprefix("Thread ")
        else:
            core, pipe = folder if CORE.fullmatch(folder) else "core", process
        lanes.append(Lane(core, pipe, is_pipe=pipe not in _NO_PIPES))
    return lanes


def _joined(timelines: Sequence[ChromeTimeline], new_lanes: Sequence[Ints]) -> tuple[_Described, Links, EventIndex]:
    pieces, flows, indexes, first_row, first_event = [], [], [], 0, 0
    for timeline, new_lane in zip(timelines, new_lanes, strict=True):
        slices, index, rows = timeline.slices, timeline.events, np.arange(len(timeline.slices))
        draft = replace(draft_of(slices), lane=new_lane[slices.lane].astype(np.int32), event=first_event + slices.event)
        pieces.append(_Described(draft, *(timeline.picked_text(arg, rows) for arg in ("pc_addr", "code", "detail"))))
        is_bound = timeline.flows.is_bound
        flows.append(Links(first_row + timeline.flows.source[is_bound], first_row + timeline.flows.target[is_bound]))
        blocks = tuple(replace(block, first_event=first_event + block.first_event) for block in index.blocks)
        indexes.append(EventIndex(blocks, first_event + index.begin_events, first_event + index.end_events))
        first_row += len(slices)
        first_event += 1 + int(
            max(slices.event.max(), index.end_events.max(initial=NONE), index.blocks[-1].first_event)
        )
    events = replace(concat_rows(indexes), blocks=tuple(block for index in indexes for block in index.blocks))
    return concat_rows(pieces), concat_rows(flows), events


def _set_and_wait_pairs(name: Text, core: Text, flag: Text) -> tuple[Ints, Ints]:
    """The nth wait for a flag takes its nth set. The flows say the same, but their times are too coarse to place."""
    sets: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
    for task in np.flatnonzero(name.where(_SET.match) & flag.where(bool)).tolist():
        sets[core[task], flag[task]].append(task)
    waits = np.flatnonzero(name.where(_WAIT.match)).tolist()
    pairs = [(pending.popleft(), task) for task in waits if (pending := sets[core[task], flag[task]])]
    source, target = np.array(pairs, np.int64).reshape(-1, 2).T
    return source, target


def _lines_at(address: Text, code: CodeCounts) -> Text:
    lines = dict(zip(code.address.tolist(), code.source.tolist(), strict=True)) | {"": ""}
    return address.map(lambda one: _users_line(lines.get(one, "")))


def _users_line(stack: str) -> str:
    """The stack is innermost first, and so usually starts inside Ascend C itself."""
    frames = stack.split("\n")
    return next((frame for frame in frames if not _TOOLKIT.search(frame)), frames[0]).strip()
