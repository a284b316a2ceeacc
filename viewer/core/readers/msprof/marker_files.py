"""`step_trace_*` and `msprof_tx_*.csv`: iterations and mstx ranges, for a profile whose timeline lacks them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NO_TIME, NONE, Ints
from viewer.core.model.builder import arrange, draft_slices
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.model.timeline import Lane
from viewer.core.readers.chrome.timeline import read_timeline
from viewer.core.readers.files import head, usual_name
from viewer.core.readers.msprof.mstx import MSTX, range_names
from viewer.core.readers.steps import steps_of
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema
from viewer.core.readers.tolerance import Attempts

MARKER_FILES = re.compile(r"(step_trace|msprof_tx(?=.*\.csv))[_\d]*(slice[_\d]*)?\.(csv|json)(\.gz)?")
_STEP_TRACE = "Step Trace"

_STEP_TABLE = Schema(
    N_("a step trace"),
    {
        "device": ("Device_id",),
        "number": ("Iteration ID",),
        "end": ("Iteration End(us)",),
        "duration": ("Iteration Time(us)",),
        "forward start": ("FP Start(us)",),
        "backward end": ("BP End(us)",),
    },
    required=("number", "end", "duration"),
)
_MSTX_TABLE = Schema(
    N_("a table of mstx ranges"),
    {
        "device": ("Device_id",),
        "message": ("message",),
        "domain": ("domain",),
        "start": ("Device Start_time(us)",),
        "end": ("Device End_time(us)",),
    },
    required=("message", "start", "end"),
    texts=("message", "domain"),
)


@dataclass(frozen=True, eq=False)
class _DeviceRanges:
    device: Ints
    name: Text
    start_ns: Ints
    end_ns: Ints


def with_marker_files(
    parts: Sequence[Part], files: Sequence[Path], has_timeline: bool, attempts: Attempts, notes: NoteLog
) -> list[Part]:
    """A timeline or a database has the mstx ranges itself, and a timeline usually has the step trace."""
    has_steps = any(lane.group.startswith(_STEP_TRACE) for part in parts for lane in part.lanes)
    marked = list(parts)
    for group, prefix, is_drawn in ((_STEP_TRACE, "step_trace", has_steps), (MSTX, "msprof_tx", has_timeline)):
        paths = [file for file in files if usual_name(file.name).startswith(prefix) and not is_drawn]
        if pieces := [ranges for path in paths if (ranges := attempts.read(path, _read)) is not None]:
            marked = [_drawn_in(part, group, concat_rows(pieces), len(parts) == 1, paths[0], notes) for part in marked]
    return marked


def _read(path: Path, notes: NoteLog) -> _DeviceRanges | None:
    if ".json" in path.suffixes:
        slices = read_timeline([path], notes).slices
        slices = take_rows(slices, slices.is_span)
        return _DeviceRanges(np.full(len(slices), NONE), slices.name, slices.start_ns, slices.end_ns)
    for schema, read in ((_STEP_TABLE, _read_steps), (_MSTX_TABLE, _read_mstx)):
        if schema.matches(head(path)):
            return read(path, notes)
    notes.add(NoteKind.SKIPPED, path, N_("it has no columns of the device's times in µs, so it marks nothing"))
    return None


def _read_steps(path: Path, notes: NoteLog) -> _DeviceRanges:
    """Named as the timeline names them."""
    table = read_table(path, _STEP_TABLE, notes)
    is_whole = (table.times_ns("end") != NO_TIME) & (table.times_ns("duration") >= 0) & (table.integers("number") >= 0)
    table.note(~is_whole, N_("an iteration with no number, end or length was skipped"))
    table.select(is_whole)
    device, numbers = table.integers("device"), table.integers("number").tolist()
    end_ns, backward_end_ns = table.times_ns("end"), table.times_ns("backward end")
    bounds_ns = {
        "Iteration": (end_ns - table.times_ns("duration"), end_ns),
        "FP_BP Time": (table.times_ns("forward start"), backward_end_ns),
        "Iteration Refresh": (backward_end_ns, end_ns),
    }
    named = {word: Text.of(f"{word} {number}" for number in numbers) for word in bounds_ns}
    return _timed(concat_rows([_DeviceRanges(device, named[word], *bounds_ns[word]) for word in bounds_ns]))


def _read_mstx(path: Path, notes: NoteLog) -> _DeviceRanges:
    """A range has times on the device only if it was given a stream. Without launches, its host times place nothing."""
    table = read_table(path, _MSTX_TABLE, notes)
    name = range_names(table.text("message"), table.text("domain"))
    ranges = _DeviceRanges(table.integers("device"), name, table.times_ns("start"), table.times_ns("end"))
    table.note(ranges.start_ns == NO_TIME, N_("an mstx range with no time on the device was skipped; give it a stream"))
    return _timed(ranges)


def _timed(ranges: _DeviceRanges) -> _DeviceRanges:
    return take_rows(ranges, (ranges.start_ns != NO_TIME) & (ranges.end_ns > ranges.start_ns))


def _drawn_in(part: Part, group: str, ranges: _DeviceRanges, is_only_device: bool, path: Path, notes: NoteLog) -> Part:
    """On a lane after all others, so that no slice changes its row."""
    if part.kernels is None or part.tasks.span_ns is None:
        return part
    ranges = take_rows(ranges, (ranges.device == part.capture.device) | (ranges.device == NONE) | is_only_device)
    is_near = (ranges.end_ns > part.tasks.span_ns[0]) & (ranges.start_ns < part.tasks.span_ns[1])
    notes.add(NoteKind.SKIPPED, path, N_("a range lies outside the time of the kernels"), int((~is_near).sum()))
    if not is_near.any():
        return part
    ranges, lanes = take_rows(ranges, is_near), (*part.lanes, Lane(group, group))
    draft = draft_slices(np.full(len(ranges.name), len(part.lanes)), ranges.start_ns, ranges.end_ns, ranges.name)
    slices, kernels = concat_rows([part.slices, arrange(lanes, draft)[0]]), part.kernels
    if (kernels.step == NONE).all():
        step = steps_of(slices, part.links, part.tasks.first_slice)
        kernels = replace(kernels, step=np.where(part.tasks.is_timed, step, NONE))
    return replace(part, lanes=lanes, slices=slices, kernels=kernels)
