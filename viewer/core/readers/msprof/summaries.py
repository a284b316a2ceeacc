"""A rank's steps, collectives and traffic: `analysis.db`, or the text files that hold the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Floats, Ints, number_rows
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.communication import Collectives, Communication, RankRecord, StepTimes, Traffic
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.documents import read_json
from viewer.core.readers.files import usual_name
from viewer.core.readers.msprof.groups import Metadata, read_metadata
from viewer.core.readers.msprof.runtime import NAMES
from viewer.core.readers.msprof.sqlite import open_database
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema
from viewer.core.readers.timestamps import LIMIT_NS
from viewer.core.readers.tolerance import Attempts
from viewer.core.readers.traits import named_collectives

DATABASE, STEPS, TIMES, MATRIX, METADATA = (
    "analysis.db",
    "step_trace_time.csv",
    "communication.json",
    "communication_matrix.json",
    "profiler_metadata.json",
)
SUMMARY_FILES = (DATABASE, STEPS, TIMES, MATRIX, METADATA)
_STEP_TABLE = Schema(
    N_("a table of step times"),
    {"step": ("Step",), "computing": ("Computing",), "exposed": ("Communication(Not Overlapped)",), "free": ("Free",)},
    required=("computing", "exposed", "free"),
)
_NO_OPERATION = re.compile(r"Total Op Info|-(top\d*|middle|bottom\d*)$")
_US, _MS, _MB = 1e3, 1e6, 1e6
_MOST_STEPS = 10**9

Result = TypeVar("Result")


class _Moved(msgspec.Struct, gc=False):
    size_mb: float | None = msgspec.field(name="Transit Size(MB)", default=None)
    time_ms: float | None = msgspec.field(name="Transit Time(ms)", default=None)
    link: str = msgspec.field(name="Transport Type", default="")


class _Times(msgspec.Struct, gc=False):
    start_us: float | None = msgspec.field(name="Start Timestamp(us)", default=None)
    elapsed_ms: float | None = msgspec.field(name="Elapse Time(ms)", default=None)
    transit_ms: float | None = msgspec.field(name="Transit Time(ms)", default=None)


class _Operation(msgspec.Struct, gc=False):
    times: _Times = msgspec.field(name="Communication Time Info", default_factory=_Times)
    by_link: dict[str, _Moved] = msgspec.field(name="Communication Bandwidth Info", default_factory=dict)


class _Key(NamedTuple):
    step: str
    name: str
    group: str


def read_summaries(name: str, rank: int | None, files: Sequence[Path], notes: NoteLog) -> RankRecord:
    """Whatever the database lacks is taken from the text. A file that cannot be read gets a note."""
    attempts, by_name = Attempts(Path(), notes), {usual_name(file.name): file for file in files}

    def read(file: str, reader: Callable[[Path, NoteLog], Result]) -> Result | None:
        return attempts.read(by_name.get(file), reader)

    steps, collectives, traffic = read(DATABASE, _read_database) or (None, None, None)
    steps = steps or read(STEPS, _read_steps)
    collectives = collectives or read(TIMES, _read_collectives) or Collectives.none()
    traffic = traffic or read(MATRIX, _read_traffic) or Traffic.none()
    metadata = read(METADATA, read_metadata) or Metadata()
    rank = metadata.distributed_args.rank if rank is None else rank
    communication = Communication(collectives, traffic, metadata.groups, metadata.world_size)
    return RankRecord(
        name if rank is None else f"rank{rank}", rank, steps or None, communication, NAMES, metadata.stage_of(rank)
    )


def _read_steps(path: Path, notes: NoteLog) -> StepTimes:
    table = read_table(path, _STEP_TABLE, notes)
    is_a_step = table.text("step").where(lambda step: _step_number(step) != NONE)
    if is_a_step.any():  # otherwise the capture had no steps, and its one row is the whole
        table.note(~is_a_step, N_("a row that names no step was skipped"))
        table.select(is_a_step)
    times_us = map(table.floats, ("computing", "exposed", "free"))
    return _once_each(_step_times(table.text("step").tolist(), *times_us), path, notes)


def _read_collectives(path: Path, notes: NoteLog) -> Collectives:
    document = read_json(path, dict[str, dict[str, dict[str, _Operation]]], notes, record_depth=3)
    operations = [
        (_Key(step, *key.partition("@")[::2]), operation)
        for step, kinds in document.items()
        for of_kind in kinds.values()
        for key, operation in of_kind.items()
    ]
    return _collectives(operations, path, notes)


def _read_traffic(path: Path, notes: NoteLog) -> Traffic:
    document = read_json(path, dict[str, dict[str, dict[str, dict[str, _Moved]]]], notes, record_depth=3)
    return _traffic(
        (*key.partition("@")[::2], *pair.partition("-")[::2], moved)
        for kinds in document.values()
        for of_kind in kinds.values()
        for key, pairs in of_kind.items()
        for pair, moved in pairs.items()
    )


def _read_database(path: Path, notes: NoteLog) -> tuple[StepTimes, Collectives, Traffic]:
    key, moved = ("step", "hccl_op_name", "group_name"), ("transit_size", "transit_time")
    with open_database(path) as database:
        steps = database.rows("StepTraceTime", ["step"], ["computing", "communication_not_overlapped", "free"])
        times = database.rows("CommAnalyzerTime", key, ["start_timestamp", "elapse_time", "transit_time"])
        sizes = database.rows("CommAnalyzerBandwidth", [*key, "transport_type"], moved)
        pairs = database.rows("CommAnalyzerMatrix", [*key, "src_rank", "dst_rank", "transport_type"], moved)
    by_link: defaultdict[tuple[str, ...], dict[str, _Moved]] = defaultdict(dict)
    for *operation, link, size_mb, time_ms in sizes:  # each size of packet repeats the link's totals
        by_link[tuple(operation)][link] = _Moved(size_mb, time_ms)
    operations = [(_Key(*row[:3]), _Operation(_Times(*row[3:]), by_link[row[:3]])) for row in dict.fromkeys(times)]
    notes.add(NoteKind.REPAIRED, path, N_("a collective's repeated row was counted once"), len(times) - len(operations))
    times_us = np.array([row[1:] for row in steps], np.float64).reshape(-1, 3).T
    return (
        _once_each(_step_times([row[0] for row in steps], *times_us), path, notes),
        _collectives(operations, path, notes),
        _traffic(
            (name, group, one, other, _Moved(mb, ms, link))
            for _step, name, group, one, other, link, mb, ms in dict.fromkeys(pairs)
        ),
    )


def _step_times(steps: Sequence[str], *times_us: Floats) -> StepTimes:
    return StepTimes(np.array(list(map(_step_number, steps)), np.int64), *(_whole(us, _US) for us in times_us))


def _once_each(steps: StepTimes, path: Path, notes: NoteLog) -> StepTimes:
    """A row that is there twice counts once. Where a step's rows differ, nothing says which of them is right."""
    firsts = np.sort(number_rows(steps.step, steps.computing_ns, steps.exposed_ns, steps.free_ns)[1])
    notes.add(NoteKind.REPAIRED, path, N_("a step's repeated row was counted once"), len(steps) - len(firsts))
    steps = take_rows(steps, firsts)
    number, firsts = number_rows(steps.step)
    is_doubtful = np.bincount(number) > 1
    what = N_("a step has several rows that differ, so its times are unknown")
    notes.add(NoteKind.SUSPECT, path, what, int(is_doubtful.sum()))
    columns = steps.computing_ns, steps.exposed_ns, steps.free_ns
    return StepTimes(steps.step[firsts], *(np.where(is_doubtful, NONE, times_ns[firsts]) for times_ns in columns))


def _collectives(operations: list[tuple[_Key, _Operation]], path: Path, notes: NoteLog) -> Collectives:
    operations = [(key, operation) for key, operation in operations if not _NO_OPERATION.search(key.name)]
    start_ns = _whole([operation.times.start_us for _, operation in operations], _US)
    duration_ns = _whole([operation.times.elapsed_ms for _, operation in operations], _MS)
    transfer_ns = _whole([operation.times.transit_ms or None for _, operation in operations], _MS)  # 0 is unrecorded
    moved = [_over_all_links(operation.by_link) for _, operation in operations]
    steps = Text.of(key.step for key, _ in operations)
    collectives = replace(
        named_collectives(Text.of(key.name for key, _ in operations), start_ns, duration_ns),
        group=Text.of(key.group for key, _ in operations),
        step=np.array(list(map(_step_number, steps.values)), np.int32)[steps.ids],
        link=Text.of(transfer.link for transfer in moved),
        size_bytes=_whole([transfer.size_mb for transfer in moved], _MB),
        transit_ns=_whole([transfer.time_ms for transfer in moved], _MS),
        transfer_ns=np.minimum(transfer_ns, duration_ns),
    )
    timed = np.flatnonzero((start_ns >= 0) & (duration_ns >= 0))
    notes.add(
        NoteKind.SKIPPED, path, N_("a collective with no start or duration was skipped"), len(start_ns) - len(timed)
    )
    return take_rows(collectives, timed[np.argsort(start_ns[timed], kind="stable")])


def _over_all_links(by_link: dict[str, _Moved]) -> _Moved:
    used = {link: moved for link, moved in by_link.items() if (moved.size_mb or 0) > 0}
    if used.keys() - {"SDMA", "RDMA"}:  # SDMA only repeats the links that it drives
        used.pop("SDMA", None)
    if not used:
        return _Moved()
    size_mb, time_ms = (
        sum(link.size_mb or 0 for link in used.values()),
        sum(link.time_ms or 0 for link in used.values()),
    )
    return _Moved(size_mb, time_ms, "+".join(sorted(used)))


def _traffic(entries: Iterable[tuple[str, str, str, str, _Moved]]) -> Traffic:
    """Each is an operation, its group, and two ranks. The top, middle and bottom only repeat part of the total."""
    totals: defaultdict[tuple[str, int, int, str], list[float]] = defaultdict(lambda: [0, 0])
    for name, group, source, target, moved in entries:
        if not _NO_OPERATION.search(name) and re.fullmatch(r"\d{1,9}-\d{1,9}", f"{source}-{target}"):
            total = totals[group, int(source), int(target), moved.link]
            total[0] += max(0, moved.size_mb or 0)
            total[1] += max(0, moved.time_ms or 0)
    return Traffic(
        group=Text.of(key[0] for key in totals),
        source=np.array([key[1] for key in totals], np.int64),
        target=np.array([key[2] for key in totals], np.int64),
        link=Text.of(key[3] for key in totals),
        size_bytes=_whole([total[0] for total in totals.values()], _MB),
        transit_ns=_whole([total[1] for total in totals.values()], _MS),
    )


def _step_number(text: str) -> int:
    """A spreadsheet may have saved it as 12.0 or 1.2E+01."""
    match = re.fullmatch(r"(?:step)?(\d{1,9}(?:\.\d*)?(?:[eE]\+?0*\d)?)", text)
    number = float(match[1]) if match else NONE
    return int(number) if number % 1 == 0 and number < _MOST_STEPS else NONE


def _whole(values: Sequence[float | None] | Floats, unit: float) -> Ints:
    """NONE for a missing figure, which may be written as -1."""
    scaled = np.array(values, np.float64)
    is_known = (scaled >= 0) & (scaled < LIMIT_NS / unit)
    whole, fraction = np.divmod(np.where(is_known, scaled, 0), 1)  # apart, as a float cannot hold an epoch in ns
    return np.where(is_known, whole.astype(np.int64) * int(unit) + np.rint(fraction * unit).astype(np.int64), NONE)
