"""Kernels that ran on a board: a table that names each, and tables with a row for each block.

`visualize_data.bin` repeats much of those. It stands in for what they lack.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Floats, Ints, groups, max_by, number_rows, offsets_of, sum_by, turns
from viewer.core.model.builder import arrange, draft_slices, focus_of, tasks_from_slices
from viewer.core.model.columns import Readings, Text, concat_rows, take_rows
from viewer.core.model.components import Components
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.kernel_insides import Blocks, CodeCounts, CountedWork, MemoryPaths, RecordedRooflines
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Chip, Part
from viewer.core.model.timeline import Lane
from viewer.core.progress import report
from viewer.core.readers.msprof_op import FORMAT
from viewer.core.readers.msprof_op.container import as_number
from viewer.core.readers.msprof_op.traffic import counted_work, memory_paths
from viewer.core.readers.msprof_op.visualized import VisualizedLaunch, read_visualized
from viewer.core.readers.pipes import PIPES, Pipe, components_from_pipes
from viewer.core.readers.plan import Contents, ReadOptions
from viewer.core.readers.reader import Entry
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema
from viewer.core.readers.tolerance import Attempts

KERNELS = Schema(
    N_("a table of profiled kernels"),
    {
        "name": ("Op Name",),
        "duration": ("Task Duration(us)",),
        "rated": ("Rated Freq",),
        "engine": ("Op Type",),
        "device": ("Device Id",),
    },
    required=("name", "duration"),
    texts=("name",),
)
BLOCKS = Schema(
    N_("a table of blocks"), {"block": ("block_id",), "core": ("sub_block_id",)}, ("block", "core"), keep_others=True
)
_WHOLE_KERNELS = Schema(
    N_("a table of counters"),
    {"time(us)": ("aic_time(us)", "aicore_time(us)", "aiv_time(us)")},
    ("time(us)",),
    keep_others=True,
)
"""Atlas inference chips write a row for each kernel, where others write one for each block."""
_SIDES = {"cube": "aic", "vector": "aiv"}
_CUBE_CORES = {"Ascend910B1": 24, "Ascend910B2": 24, "Ascend910B3": 20, "Ascend910B4": 20, "Ascend910B4-1": 20}
_HOW_TO_COUNT = N_(
    "Pipe counters would tell: run msprof op with --aic-metrics=PipeUtilization, or with no such option."
)

_BlockKey = tuple[int, int, str]
"""The kernel's place in its table, the block, and the core. The block is NONE in a row for the whole kernel."""
_Figures = dict[_BlockKey, dict[str, float]]
_Inside = MemoryPaths | CountedWork | RecordedRooflines | CodeCounts
ByTask = TypeVar("ByTask", bound=Blocks | _Inside)


class LaunchFiles(NamedTuple):
    """The files of one folder."""

    kernels: Path | None
    blocks: tuple[Path, ...]
    visualized: Path | None = None

    @property
    def tables(self) -> tuple[Path, ...]:
        return (self.kernels, *self.blocks) if self.kernels else self.blocks

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.tables, self.visualized) if self.visualized else self.tables


@dataclass(frozen=True, eq=False)
class _Kernels:
    name: Text
    engine: Text
    duration_ns: Ints
    device: Ints
    clock_mhz: Ints
    chip: Text


def read_board(asked_for: Path, launches: Sequence[LaunchFiles], _: ReadOptions, notes: NoteLog) -> Contents:
    attempts, all_kernels, all_blocks, count = Attempts(asked_for, notes), [], [], 0
    insides: defaultdict[type, list[_Inside]] = defaultdict(list)
    for done, launch in enumerate(launches):
        report(N_("Reading kernels"), done / len(launches))
        if read := _read_launch(launch, attempts, notes):
            kernels, blocks, tables = read
            all_kernels.append(kernels)
            all_blocks.append(replace(blocks, task=count + blocks.task))
            for table in tables:
                insides[type(table)].append(replace(table, task=count + table.task))
            count += len(kernels.name)
    if not all_kernels:
        raise attempts.nothing_read(N_("it holds no kernel"))
    kernels, blocks = concat_rows(all_kernels), concat_rows(all_blocks)
    tables = [concat_rows(pieces) for pieces in insides.values()]
    what = N_(
        "msprof op records no start times, so kernels are drawn end to end, and each block from its kernel's start"
    )
    notes.add(NoteKind.ASSUMED, asked_for, what)
    parts = []
    for device, rows in groups(kernels.device + 1):
        of_device = [_of_tasks(table, rows) for table in tables]
        parts.append(_part(device - 1, take_rows(kernels, rows), _of_tasks(blocks, rows), of_device, asked_for, notes))
    return Contents(FORMAT, parts)


def _of_tasks(table: ByTask, tasks: Ints) -> ByTask:
    """The rows of these tasks, which are numbered anew."""
    table = take_rows(table, np.isin(table.task, tasks))
    return replace(table, task=np.searchsorted(tasks, table.task))


def _read_launch(
    launch: LaunchFiles, attempts: Attempts, notes: NoteLog
) -> tuple[_Kernels, Blocks, list[_Inside]] | None:
    kernels, figures = attempts.read(launch.kernels, _read_kernels), _read_block_tables(launch.blocks, attempts)
    visualized, counted = attempts.read(launch.visualized, read_visualized), 1 + max(figures, default=(NONE,))[0]
    if kernels is None and visualized and counted <= 1:
        kernels = _only_kernel(visualized)
    if kernels is None and figures:
        kernels = _stand_ins(launch.blocks[0], _blocks(figures), notes)
    if kernels is None:
        return None
    if figures and counted != len(kernels.name):
        what = N_("its blocks were skipped, because they cannot be shared out among the kernels that the folder lists")
        notes.add(NoteKind.DAMAGED, launch.blocks[0], what)
        figures = {}
    visualized_of: dict[int, VisualizedLaunch] = {}
    if visualized and (task := _place_of(visualized, kernels)) is not None:
        visualized_of[task] = visualized
        kernels = replace(kernels, chip=Text.repeat(visualized.basics.soc, len(kernels.name)))
        for (block, core), values in visualized.cores.items():
            figures[task, block, core] = values | figures.get((task, block, core), {})
    elif visualized:
        notes.add(NoteKind.SKIPPED, launch.files[-1], N_("it was skipped, as it is of another launch than the tables"))
    return kernels, _blocks(figures), list(_insides(kernels, figures, visualized_of))


def _only_kernel(visualized: VisualizedLaunch) -> _Kernels:
    basics, device = visualized.basics, as_number(visualized.basics.device_id)
    numbers = np.array(
        [[visualized.duration_ns], [NONE if math.isnan(device) else int(device)], [visualized.clock_mhz]]
    )
    duration_ns, devices, clock_mhz = numbers
    name, engine, chip = (Text.of([text]) for text in (basics.name or "N/A", basics.op_type, basics.soc))
    return _Kernels(name, engine, duration_ns, devices, clock_mhz, chip)


def _place_of(visualized: VisualizedLaunch, kernels: _Kernels) -> int | None:
    """The file keeps its duration as a 32-bit float."""
    is_same = np.isclose(kernels.duration_ns, visualized.duration_ns, rtol=1e-6, atol=1)
    return int(is_same.argmax()) if is_same.any() else None


def _insides(kernels: _Kernels, figures: _Figures, visualized_of: dict[int, VisualizedLaunch]) -> Iterator[_Inside]:
    cores: defaultdict[int, dict[tuple[int, str], dict[str, float]]] = defaultdict(dict)
    for (task, block, core), values in figures.items():
        cores[task][block, core] = values
    for task, duration_ns in enumerate(kernels.duration_ns.tolist()):
        visualized = visualized_of.get(task)
        yield (paths := memory_paths(task, duration_ns, cores[task], visualized.paths if visualized else {}))
        yield counted_work(task, cores[task], paths)
        if visualized:
            yield replace(visualized.rooflines, task=task + visualized.rooflines.task)
            if visualized.code:
                yield replace(visualized.code, task=task + visualized.code.task)


def _read_kernels(path: Path, notes: NoteLog) -> _Kernels:
    table = read_table(path, KERNELS, notes)
    if (is_typed := table.text("engine").where(bool)).any():
        table.note(~is_typed, N_("a row with no Op Type was taken for no kernel, and skipped"))
        table.select(is_typed)
    duration_ns = table.times_ns("duration")
    table.note(duration_ns < 0, N_("a kernel whose duration is no number from 0 up was skipped"))
    table.select(duration_ns >= 0)
    if not len(table):
        raise InputError(path, N_("it lists no kernel with a duration"))
    name = table.text("name").or_else(Text.repeat("N/A", len(table)))
    device, clock_mhz = map(table.integers, ("device", "rated"))
    chip = Text.repeat("", len(table))
    return _Kernels(name, table.text("engine"), duration_ns[duration_ns >= 0], device, clock_mhz, chip)


def _stand_ins(path: Path, blocks: Blocks, notes: NoteLog) -> _Kernels:
    notes.add(
        NoteKind.ASSUMED, path, N_("with no OpBasicInfo.csv, a kernel is taken to last as long as its slowest block")
    )
    duration_ns = np.array([blocks.time_ns[rows].max() for _, rows in groups(blocks.task)])
    count = len(duration_ns)
    blank, unknown = Text.repeat("", count), np.full(count, NONE)
    return _Kernels(Text.repeat("kernel", count), blank, duration_ns, unknown, unknown, blank)


def _read_block_tables(paths: Sequence[Path], attempts: Attempts) -> _Figures:
    figures: _Figures = {}
    for path in sorted(paths, key=lambda file: "pipe" in file.name.lower()):  # its times are the ones that count
        for key, block in (attempts.read(path, _read_figures) or {}).items():
            figures.setdefault(key, {}).update(block)
    return {key: values for key, values in figures.items() if 0 <= values.get("time(us)", NONE) < 1e12}


def _blocks(figures: _Figures) -> Blocks:
    keys = sorted(figures)
    names = dict.fromkeys(name for key in keys for name in figures[key])
    columns = {name: np.array([figures[key].get(name, np.nan) for key in keys]) for name in names}
    time_us, pipes = columns.pop("time(us)", np.empty(0)), {}
    for pipe in PIPES:
        stem = "cube" if pipe == "mac" else pipe
        if (ratio := columns.pop(f"{stem}_ratio", None)) is not None:
            pipes[pipe] = ratio
        if (busy_us := columns.pop(f"{stem}_time(us)", None)) is not None:  # some versions' ratios are of the kernel
            pipes[pipe] = busy_us / np.where(time_us > 0, time_us, np.nan)
    return Blocks(
        task=np.array([key[0] for key in keys], np.int64),
        number=np.array([key[1] for key in keys], np.int64),
        core=Text.of(key[2] for key in keys),
        time_ns=np.rint(time_us * 1000).astype(np.int64),
        pipes=Readings.of(pipes, len(keys)),
        counters=Readings.of(columns, len(keys)),
    )


def _read_figures(path: Path, notes: NoteLog) -> _Figures:
    """A row fills only its own side's columns, so the sides share names. A block that recurs is the next kernel's."""
    head = Entry.at(path).head
    if _WHOLE_KERNELS.matches(head) and BLOCKS.best_header(head) is None:
        table = read_table(path, _WHOLE_KERNELS, notes)
        number, cores = np.full(len(table), NONE), [""] * len(table)
    else:
        table = read_table(path, BLOCKS, notes)
        (number,), cores = table.require_integers("block"), table.text("core").tolist()
    headers = [header for header in table.cells if header and header not in BLOCKS.columns]
    names = [re.sub(r"^(aic|aiv|aicore)_", "", _as_written(header)) for header in headers]
    values = Readings.of({header: table.floats(header) for header in headers}, len(table)).values
    figures: _Figures = {}
    kernels = turns(number_rows(number, Text.of(cores).ids)[0]).tolist()
    for kernel, block, core, row in zip(kernels, number.tolist(), cores, values.tolist(), strict=True):
        figures[kernel, block, core] = {
            name: value for name, value in zip(names, row, strict=True) if not np.isnan(value)
        }
    return figures


def _as_written(header: str) -> str:
    """Whatever case, spacing and brackets it was retyped with."""
    return re.sub(r"\s*\(", "(", unicodedata.normalize("NFKC", header).strip().lower()).replace(" ", "_")


def _part(
    device: int, kernels: _Kernels, blocks: Blocks, insides: Sequence[_Inside], path: Path, notes: NoteLog
) -> Part:
    count, bounds_ns = len(kernels.name), offsets_of(kernels.duration_ns)
    components, blocks = _components(kernels.duration_ns, blocks), take_rows(blocks, blocks.number >= 0)
    longest_ns = max_by(blocks.core_type.ids, blocks.time_ns, len(blocks.core_type.values))
    lane, firsts = number_rows(-longest_ns[blocks.core_type.ids], blocks.core_type.ids, blocks.number, blocks.core.ids)
    lanes = [Lane(Message("Kernels"), Message("Start to end"))]
    lanes += [
        Lane(
            Message("Blocks on {kind} cores", kind=blocks.core_type[row]),
            f"{blocks.number[row]} {blocks.core[row]}",
        )
        for row in firsts
    ]
    start_ns = np.append(bounds_ns[:-1], bounds_ns[blocks.task])
    end_ns = start_ns + np.append(kernels.duration_ns, blocks.time_ns)
    names = Text.concat([kernels.name, kernels.name.take(blocks.task)])
    slices, order = arrange(lanes, draft_slices(np.append(np.zeros(count), 1 + lane), start_ns, end_ns, names))
    slices, tasks = tasks_from_slices(slices, np.argsort(order)[:count], kernels.engine)
    tables: list[Blocks | _Inside] = [blocks, *insides]
    chip = max(kernels.chip.tolist())
    return Part(
        "main" if device == NONE else f"device{device}",
        tuple(lanes),
        slices,
        tasks,
        components=components,
        tables=ExtraTables(*(table for table in tables if len(table.task))),
        capture=Capture(
            focus_ns=focus_of(slices, path, notes),
            device=None if device == NONE else device,
            chip=Chip(chip, max(0, int(kernels.clock_mhz.max())), _CUBE_CORES.get(chip, 0)),
            how_to_learn_bounds=_HOW_TO_COUNT,
        ),
    )


def _components(duration_ns: Ints, blocks: Blocks) -> Components:
    """A kernel's pipes are those of all its blocks, each weighted by its time.

    They are held against the type of core that works longest, not against the kernel, which may run several waves.
    """

    def mean_ns(rows: Ints, time_ns: Ints | Floats) -> Floats:
        """By kernel, over the rows that have a figure."""
        rows = rows[~np.isnan(time_ns[rows])]
        counts = np.bincount(blocks.task[rows], minlength=len(duration_ns))
        means_ns: Floats = sum_by(blocks.task[rows], time_ns[rows], len(counts)) / np.where(counts, counts, np.nan)
        return means_ns

    by_type = {blocks.core_type.values[core_type]: rows for core_type, rows in groups(blocks.core_type.ids)}
    whole_ns = np.fmax.reduce(
        [np.zeros(len(duration_ns)), *(mean_ns(rows, blocks.time_ns) for rows in by_type.values())]
    )
    whole_ns[whole_ns == 0] = np.nan
    pipes = [
        Pipe(_SIDES.get(core_type, ""), name, (busy_ns / whole_ns).clip(max=1), duration_ns / 1e9)
        for core_type, rows in by_type.items()
        for name in blocks.pipes.names
        if not np.isnan(busy_ns := mean_ns(rows, blocks.pipes[name] * blocks.time_ns)).all()
    ]
    return components_from_pipes(pipes, duration_ns / 1e9, N_("pipe counters of all its blocks"))
