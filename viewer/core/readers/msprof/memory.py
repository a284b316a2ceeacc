"""Allocations and totals, from the profiler database or from `operator_memory.csv` and `memory_record.csv`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, groups, no_rows
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.memory import MIB, Allocations, Memory
from viewer.core.model.notes import NoteLog
from viewer.core.model.timeline import Counter
from viewer.core.readers.msprof.sqlite import SqliteFile, open_database
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema
from viewer.core.readers.tolerance import Attempts

if TYPE_CHECKING:
    from viewer.core.readers.tables.table import Table

MEMORY_FILES = re.compile(r"(operator_memory|memory_record|npu_module_mem)[_\d]*(slice[_\d]*)?\.csv")
_ALLOCATORS = ("PTA", "MindSpore", "GE")
"""The first that a profile has is its framework's own."""
_OF_THE_GRAPH_ENGINE = "cann::"

Result = TypeVar("Result")


def _sized(title: str) -> tuple[str, ...]:
    """The PyTorch Profiler writes MB, and msprof KB."""
    return f"{title}(MB)", f"{title}(KB)"


_DEVICE = ("Device Type", "Device")
_TOTALS = Schema(
    N_("a table of memory records"),
    {
        "component": ("Component",),
        "time": ("Timestamp(us)",),
        "allocated": _sized("Total Allocated"),
        "reserved": _sized("Total Reserved"),
        "device": _DEVICE,
    },
    required=("component", "time", "reserved"),
)
_OPERATORS = Schema(
    N_("a table of allocations"),
    {
        "name": ("Name",),
        "size": _sized("Size"),
        "Allocation": ("Allocation Time(us)",),
        "Release": ("Release Time(us)",),
        "duration": ("Duration(us)",),
        **{
            f"{moment} {total}": _sized(f"{moment} Total {total}")
            for moment in ("Allocation", "Release")
            for total in ("Allocated", "Reserved")
        },
        "device": _DEVICE,
    },
    required=("name", "size", "Allocation"),
    texts=("name",),
)


@dataclass(frozen=True, eq=False)
class _Totals:
    device: Ints
    component: Text
    time_ns: Ints
    allocated_bytes: Ints
    reserved_bytes: Ints


@dataclass(frozen=True, eq=False)
class _Operators:
    device: Ints
    allocations: Allocations
    at_allocation: _Totals
    at_release: _Totals


@dataclass(frozen=True, eq=False)
class RankMemory:
    """The memory records of all of a rank's devices."""

    totals: Sequence[_Totals]
    operators: Sequence[_Operators]
    modules: Sequence[_Totals] = ()

    def of_device(self, device: int | None) -> Memory | None:
        """A device's memory; None takes all. Without a file of totals, those beside each allocation will do."""
        beside = [totals for piece in self.operators for totals in (piece.at_allocation, piece.at_release)]
        if not (pieces := self.totals or beside):
            return None
        totals = concat_rows(pieces)
        totals = take_rows(totals, _is_on(totals.device, device) & (totals.time_ns > 0) & (totals.allocated_bytes >= 0))
        allocator = next((name for name in _ALLOCATORS if totals.component.equals(name).any()), None)
        if allocator is None:
            return None
        totals = take_rows(totals, totals.component.equals(allocator))
        on_device = [take_rows(piece.allocations, _is_on(piece.device, device)) for piece in self.operators]
        allocations = (
            concat_rows(on_device) if on_device else _allocations(Text.of([]), no_rows(), no_rows(), no_rows())
        )
        return Memory.of(totals.time_ns, totals.allocated_bytes, totals.reserved_bytes.clip(min=0), allocations)

    def module_counters(self, device: int | None) -> list[Counter]:
        counters = []
        for totals in self.modules:
            rows = np.flatnonzero(_is_on(totals.device, device) & (totals.time_ns > 0))
            totals = take_rows(totals, rows[np.argsort(totals.time_ns[rows], kind="stable")])
            for number, samples in groups(totals.component.ids):
                if totals.reserved_bytes[samples].max() > 0:
                    name, size = f"{totals.component.values[number]} (MiB)", totals.reserved_bytes[samples] / MIB
                    counters.append(Counter(Message("Reserved by module"), name, totals.time_ns[samples], size))
        return counters


def read_memory(tables: Sequence[Path], databases: Sequence[Path], attempts: Attempts) -> RankMemory:
    """The text files, or failing those the database."""

    def read_all(stem: str, reader: Callable[[Path, NoteLog], Result]) -> list[Result]:
        return [read for path in tables if path.name.startswith(stem) and (read := attempts.read(path, reader))]

    totals, modules = read_all("memory_record", _read_totals), read_all("npu_module_mem", _read_totals)
    operators = read_all("operator_memory", _read_operators)
    has_failed = any(failure.path in databases for failure in attempts.failures)
    if (
        not (totals or operators or has_failed)
        and databases
        and (stored := attempts.read(databases[0], _read_database))
    ):
        return stored
    return RankMemory([piece for piece in totals if len(piece.time_ns)], operators, modules)


def _is_on(devices: Ints, device: int | None) -> Flags:
    return np.ones(len(devices), np.bool_) if device is None else (devices == device) | (devices == NONE)


def _allocations(operator: Text, size_bytes: Ints, allocated_ns: Ints, released_ns: Ints) -> Allocations:
    allocated_ns, released_ns = (np.where(time_ns > 0, time_ns, NO_TIME) for time_ns in (allocated_ns, released_ns))
    is_own = ~operator.where(lambda name: name.startswith(_OF_THE_GRAPH_ENGINE))
    return Allocations(operator, size_bytes, allocated_ns, released_ns, is_own)


def _operators(device: Ints, allocations: Allocations, totals: Sequence[Ints]) -> _Operators:
    """`totals` are allocated and reserved at the allocation, and then at the release."""
    component = Text(allocations.is_own.astype(np.int32), ("GE", "PTA"))
    at_allocation = _Totals(device, component, allocations.allocated_ns, *totals[:2])
    return _Operators(
        device, allocations, at_allocation, _Totals(device, component, allocations.released_ns, *totals[2:])
    )


def _read_totals(path: Path, notes: NoteLog) -> _Totals:
    table = read_table(path, _TOTALS, notes)
    table.select(~_is_on_the_host(table))
    time_ns = table.times_ns("time")
    table.note(time_ns == NO_TIME, N_("a row whose timestamp is no number was skipped"))
    return _Totals(
        _devices(table), table.text("component"), time_ns, _bytes(table, "allocated"), _bytes(table, "reserved")
    )


def _read_operators(path: Path, notes: NoteLog) -> _Operators:
    table = read_table(path, _OPERATORS, notes)
    is_sized = ~np.isnan(table.floats("size"))
    table.note(~is_sized, N_("an allocation with no size was skipped"))
    table.select(is_sized)
    is_timed = (table.times_ns("Allocation") != NO_TIME) | (table.times_ns("Release") != NO_TIME)
    table.note(~is_timed, N_("a row with no time of allocation or release was skipped"))
    table.select(is_timed & ~_is_on_the_host(table))
    allocated_ns, released_ns, duration_ns = map(table.times_ns, ("Allocation", "Release", "duration"))
    is_implied = (released_ns == NO_TIME) & (allocated_ns != NO_TIME) & (duration_ns != NO_TIME)
    released_ns = np.where(is_implied, allocated_ns + duration_ns, released_ns)
    allocations = _allocations(table.text("name"), _bytes(table, "size"), allocated_ns, released_ns)
    totals = [f"{moment} {total}" for moment in ("Allocation", "Release") for total in ("Allocated", "Reserved")]
    return _operators(_devices(table), allocations, [_bytes(table, field) for field in totals])


def _bytes(table: Table, field: str) -> Ints:
    """Older versions give a release a negative size."""
    is_in_kb = field in table and "KB" in table.header.names[table.header.places[field]].upper()
    size = np.abs(table.floats(field)) * (1024 if is_in_kb else MIB)
    return np.rint(np.where(size < 2.0**62, size, NONE)).astype(np.int64)


def _is_on_the_host(table: Table) -> Flags:
    return table.text("device").where(lambda name: name.upper().startswith("CPU"))


def _devices(table: Table) -> Ints:
    names = table.text("device")
    numbers = (re.fullmatch(r"NPU:(\d{1,4})", name, re.IGNORECASE) for name in names.values)
    return np.array([int(number[1]) if number else NONE for number in numbers], np.int64)[names.ids]


def _read_database(path: Path, _notes: NoteLog) -> RankMemory:
    with open_database(path) as database:
        device, component, *totals = _integers(
            database, "MEMORY_RECORD", "device_id component time_stamp total_allocated total_reserved"
        )
        records = [_Totals(device, database.text(component), *totals)] if len(device) else []
        device, name, size, allocated_ns, released_ns, *totals = _integers(
            database,
            "OP_MEMORY",
            "device_id name size allocation_time release_time allocation_total_allocated allocation_total_reserved "
            "release_total_allocated release_total_reserved",
        )
        allocations = _allocations(database.text(name), np.abs(size), allocated_ns, released_ns)
        return RankMemory(records, [_operators(device, allocations, totals)])


def _integers(database: SqliteFile, table: str, columns: str) -> list[Ints]:
    """Some versions write `time_stamp` and `device_id`, and others `timestamp` and `deviceId`."""
    spelled = {name.replace("_", "").lower(): name for name in database.columns(table)}
    return list(
        database.integers(table, *(spelled.get(name.replace("_", ""), name) for name in columns.split())).values()
    )
