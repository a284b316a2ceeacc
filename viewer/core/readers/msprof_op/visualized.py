"""A board's `visualize_data.bin`: one launch of one kernel. Its figures get the names that the CSV files give them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE
from viewer.core.model.columns import Text
from viewer.core.model.kernel_insides import CodeCounts, RecordedRooflines, Station
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.msprof_op.code_counts import read_code_counts
from viewer.core.readers.msprof_op.container import Container, Figure, SectionType, as_number
from viewer.core.readers.msprof_op.traffic import REQUEST_BYTES, PathFigures, PathKey

_CUBE, _VECTOR0, _VECTOR1 = "cube0", "vector0", "vector1"
_CORES = {"cube": _CUBE, "aic": _CUBE, "vector": _VECTOR0, "aiv": _VECTOR0, "aiv0": _VECTOR0, "aiv1": _VECTOR1}
_CORES |= {core: core for core in (_CUBE, _VECTOR0, _VECTOR1)}
_PATHS = {
    "": {0: "HBM L2", 1: "L2 HBM"},
    _CUBE: {
        2: "L2 L1", 3: "L1 L2", 4: "L1 L0A", 5: "L1 L0B", 6: "L0A Cube", 7: "L0B Cube", 8: "Cube L0C", 9: "L0C L1",
        10: "L0C L2", 11: "L0C Cube", 20: "L2 L1", 21: "L1 L0A", 22: "L1 L0B", 23: "Vector L0C", 24: "L0C Vector",
        35: "L2 L0A", 36: "L2 L0B", 37: "L1 L0A", 38: "L1 L0B", 39: "L0C FixPipe", 40: "FixPipe L2", 41: "FixPipe L1",
    },
    _VECTOR0: {
        12: "L2 UB", 13: "UB L2", 14: "UB Vector", 15: "Vector UB", 25: "L2 UB", 42: "FixPipe UB", 44: "L1 UB",
        46: "UB L1", 48: "L2 DCache", 50: "DCache L2", 52: "Vector DCache", 54: "DCache Vector",
    },
    _VECTOR1: {
        16: "L2 UB", 17: "UB L2", 18: "UB Vector", 19: "Vector UB", 43: "FixPipe UB", 45: "L1 UB", 47: "UB L1",
        49: "L2 DCache", 51: "DCache L2", 53: "Vector DCache", 55: "DCache Vector",
    },
}  # fmt: skip
"""By core, and then by `memory_path`. 20 to 25 are an inference chip's, and those from 39 an Ascend 950's."""
_PATH_NUMBERS = {path: (core, ends) for core, paths in _PATHS.items() for path, ends in paths.items()}
_TABLE_NAME = re.compile(r"(Pipe|GM|HBM)(?: (Cube|Vector Core[01]))?")
_TABLE_CORES = {"Cube": _CUBE, "Vector Core0": _VECTOR0, "Vector Core1": _VECTOR1}
_CUBE_PIPES = ("mte1", "fixpipe")
"""A vector core's table lists them too, though it has neither."""
_VECTOR_LANES = {"Vector FP32": 64, "Vector FP16": 128, "Vector S32": 64, "Vector S16": 128, "Vector Misc": 32}
_INSTRUCTION_COUNTS = {
    "Cube All Active": "cube_total_instr_number",
    "Cube FP": "cube_fp_instr_number",
    "Cube INT": "cube_int_instr_number",
    "Vector FP32": "vec_fp32_instr_number",
    "Vector FP16": "vec_fp16_instr_number",
}


class _FigureRow(msgspec.Struct):
    value: list[Figure]
    name: str = ""


class _FigureTable(msgspec.Struct):
    row: list[_FigureRow] | None = None
    table_name: str = ""
    head_name: list[str] = []
    header_name: list[str] = []


class Basics(msgspec.Struct):
    duration: Figure
    """In µs."""
    name: str = ""
    soc: str = ""
    op_type: str = ""
    device_id: Figure = None
    rated_freq: Figure = None
    block_detail: _FigureTable | None = None
    mix_block_detail: _FigureTable | None = None


class _UnitFigure(msgspec.Struct):
    block_id: Figure
    block_type: str
    name: str
    value: Figure = None


class _UnitFigures(msgspec.Struct):
    subblock_detail: list[_UnitFigure] | None


class _UnitCycles(msgspec.Struct):
    ratio: Figure = None
    cycle: Figure = None
    total_cycles: Figure = None


class _PathEntry(msgspec.Struct):
    memory_path: Figure
    request: Figure = None
    bandwidth: Figure = None
    peak_ratio: Figure = None
    display: bool | int = True


class _BlockMap(msgspec.Struct, rename={"cube": "Cube", "vector0": "Vector", "vector1": "Vector1"}):
    core_no: Figure
    memory_unit: list[_PathEntry] | None = None
    cube: _UnitCycles | None = None
    vector0: _UnitCycles | None = None
    vector1: _UnitCycles | None = None


class _BlockMaps(msgspec.Struct):
    core_memory_map: list[_BlockMap] | None


class _BlockTables(msgspec.Struct):
    block_id: Figure
    table_detail: list[_FigureTable] | None = None


class _AllBlockTables(msgspec.Struct):
    table_per_block: list[_BlockTables] | None


class _CoreEntry(msgspec.Struct, rename={"hit_rate": "L2cache_hit_rate"}):
    subcore_type: str
    cycles: Figure = None
    hit_rate: Figure = None


class _CoreGroup(msgspec.Struct):
    core_detail: list[_CoreEntry] | None = None


class _CoreGroups(msgspec.Struct):
    op_detail: list[_CoreGroup] | None


class _RoofEntry(msgspec.Struct):
    point: tuple[Figure, Figure]
    bw: Figure
    computility: Figure
    bw_name: str = ""


class _RoofChart(msgspec.Struct):
    title: str = ""
    rooflines: list[_RoofEntry] | None = None


class _RoofCharts(msgspec.Struct):
    multiple_rooflines: list[_RoofChart] | None


@dataclass(frozen=True, eq=False)
class VisualizedLaunch:
    """The file's contents. The tables' tasks are 0."""

    basics: Basics
    cores: dict[tuple[int, str], dict[str, float]]
    paths: dict[PathKey, PathFigures]
    rooflines: RecordedRooflines
    code: CodeCounts | None

    @property
    def duration_ns(self) -> int:
        return round(as_number(self.basics.duration) * 1000)

    @property
    def clock_mhz(self) -> int:
        """Older files state none, but give the cores' cycles beside their times."""
        longest = max(self.cores.values(), key=lambda figures: figures["time(us)"], default={})
        counted = longest.get("total_cycles", math.nan) / (longest.get("time(us)") or math.nan)
        return next((round(mhz) for mhz in (as_number(self.basics.rated_freq), counted) if 0 < mhz < 1e5), NONE)


def read_visualized(path: Path, notes: NoteLog) -> VisualizedLaunch:
    container = Container(path, notes)
    basics = container.document(SectionType.BASICS, Basics)
    if basics is None or not as_number(basics.duration) < 1e12:
        raise container.refusal(N_("it holds neither a kernel's duration nor a simulator's trace"))
    if container.payloads(SectionType.TRACE):
        what = N_("the timeline that it holds was not read; open the trace.json beside it by itself to see that")
        notes.add(NoteKind.SKIPPED, path, what)
    maps = container.document(SectionType.MEMORY_PATHS, _BlockMaps)
    block_maps = (maps and maps.core_memory_map) or []
    cores = _CoreReading(basics)
    cores.take_cycles(block_maps)
    if loads := container.document(SectionType.UNIT_LOAD, _UnitFigures):
        cores.take_loads(loads.subblock_detail or ())
    if mix := container.document(SectionType.INSTRUCTION_MIX, _UnitFigures):
        cores.take_instruction_mix(mix.subblock_detail or ())
    if tables := container.document(SectionType.MEMORY_TABLES, _AllBlockTables):
        cores.take_tables(tables.table_per_block or ())
    if groups := container.document(SectionType.CORE_LOAD, _CoreGroups):
        cores.take_hit_rates([core for group in groups.op_detail or () for core in group.core_detail or ()])
    paths = dict(_paths(block_maps, cores, container))
    return VisualizedLaunch(basics, cores.figures, paths, _rooflines(container), read_code_counts(container, 0))


class _CoreReading:
    """Gathers each core's figures from the sections. The basics say which cores ran."""

    def __init__(self, basics: Basics) -> None:
        table = basics.mix_block_detail or basics.block_detail or _FigureTable()
        self._only_core = _CORES.get(basics.op_type.lower(), "")
        self._has_blocks = table.head_name[:1] != ["Core Type"]
        self.figures: dict[tuple[int, str], dict[str, float]] = {}
        for row in table.row or ():
            for header, cell in zip(table.head_name, row.value, strict=False):
                core = _CORES.get(header.partition(" ")[0].lower(), self._only_core)
                if "Duration" in header and as_number(cell) < 1e12 and (key := self.key(row.value[0], core)):
                    self.figures[key] = {"time(us)": as_number(cell)}

    def key(self, block: Figure, core: str) -> tuple[int, str] | None:
        """Inference chips count a whole kernel as one."""
        if not self._has_blocks:
            return NONE, ""
        return None if math.isnan(as_number(block)) else (int(as_number(block)), core)

    def take_cycles(self, maps: Sequence[_BlockMap]) -> None:
        for block in maps:
            for core, unit in ((_CUBE, block.cube), (_VECTOR0, block.vector0), (_VECTOR1, block.vector1)):
                if unit:
                    self._set(block.core_no, core, "total_cycles", as_number(unit.total_cycles))
                    self._set_busy(block.core_no, core, "cube" if core == _CUBE else "vec", unit.ratio, unit.cycle)

    def take_loads(self, entries: Sequence[_UnitFigure]) -> None:
        for entry in entries:
            if "All Active" in entry.name:
                pipe = "cube" if entry.name.startswith("Cube") else "vec"
                self._set_busy(entry.block_id, _CORES.get(entry.block_type, ""), pipe, entry.value)

    def take_instruction_mix(self, entries: Sequence[_UnitFigure]) -> None:
        operations: defaultdict[tuple[Figure, str], float] = defaultdict(float)
        for entry in entries:
            core, count = _CORES.get(entry.block_type, ""), as_number(entry.value)
            if entry.name in _INSTRUCTION_COUNTS:
                self._set(entry.block_id, core, _INSTRUCTION_COUNTS[entry.name], count)
            if entry.name in _VECTOR_LANES and not math.isnan(count):
                operations[entry.block_id, core] += count * _VECTOR_LANES[entry.name]
        for (block, core), count in operations.items():
            self._set(block, core, "vec_fops", count)

    def take_tables(self, blocks: Sequence[_BlockTables]) -> None:
        for block in blocks:
            for table in block.table_detail or ():
                for row in table.row or ():
                    cells = dict(zip(table.header_name[1:], row.value, strict=False))
                    self._take_row(block.block_id, table.table_name, row.name, cells)

    def take_hit_rates(self, entries: Sequence[_CoreEntry]) -> None:
        """These are listed by physical core, so the cycles tell which block each ran."""
        by_cycles = defaultdict(list)
        for entry in entries:
            by_cycles[entry.subcore_type, as_number(entry.cycles)].append(entry.hit_rate)
        for (block, core), figures in self.figures.items():
            if len(rates := by_cycles[core.rstrip("01"), figures.get("total_cycles", NONE)]) == 1:
                self._set(block, core, "total_hit_rate(%)", as_number(rates[0]))

    def _take_row(self, block: Figure, table: str, row: str, cells: dict[str, Figure]) -> None:
        if row == "L2 Cache Total":  # of the whole block, so it is a core's only if the block has just one
            self._set(block, self._only_core, "total_hit_rate(%)", as_number(cells.get("hit rate(%)")))
        if not (match := _TABLE_NAME.fullmatch(table)):
            return
        core = _TABLE_CORES.get(match[2], self._only_core)
        if match[1] == "Pipe":
            pipe = row.lower().replace("fixp", "fixpipe")
            if not (core.startswith("vector") and pipe in _CUBE_PIPES):
                self._set_busy(block, core, pipe, cells.get("active rate(%)"), cells.get("cycle"))
        elif row.endswith(" Main Memory"):
            way = row.partition(" ")[0].lower()
            self._set(block, core, f"main_mem_{way}_bw(gb/s)", as_number(cells.get("throughput(GB/s)")))
            self._set(
                block, core, f"{way}_main_memory_datas(kb)", as_number(cells.get("requests")) * REQUEST_BYTES / 1024
            )

    def _set_busy(self, block: Figure, core: str, pipe: str, percent: Figure, cycles: Figure = None) -> None:
        """The cycles come first, as the writer turns a share of over 100% into 0."""
        if (key := self.key(block, core)) in self.figures:
            figures = self.figures[key]
            for share in (as_number(cycles) / (figures.get("total_cycles") or math.nan), as_number(percent) / 100):
                self._set(block, core, f"{pipe}_time(us)", figures["time(us)"] * share)

    def _set(self, block: Figure, core: str, name: str, value: float) -> None:
        """The first section that has a figure decides it."""
        if (key := self.key(block, core)) in self.figures and not math.isnan(value):
            self.figures[key].setdefault(name, value)


def _paths(
    maps: Sequence[_BlockMap], cores: _CoreReading, container: Container
) -> Iterator[tuple[PathKey, PathFigures]]:
    for block in maps:
        for entry in block.memory_unit or ():
            path, rate = as_number(entry.memory_path), as_number(entry.bandwidth)
            if path not in _PATH_NUMBERS:
                what = Message("memory path {path} is not known, and was skipped", path=str(entry.memory_path))
                container.notes.add(NoteKind.SKIPPED, container.path, what)
            elif entry.display and not math.isnan(rate):
                core, ends = _PATH_NUMBERS[int(path)]
                source, target = map(Station, ends.split())
                size_bytes = as_number(entry.request) * REQUEST_BYTES if source == Station.HBM else math.nan
                if key := cores.key(block.core_no, core):
                    yield PathKey(*key, source, target), PathFigures(rate, size_bytes, as_number(entry.peak_ratio))


def _rooflines(container: Container) -> RecordedRooflines:
    """Global memory's come first. A unit that computed nothing has no place on logarithmic axes."""
    section = container.document(SectionType.ROOFLINES, _RoofCharts)
    charts = sorted((section and section.multiple_rooflines) or (), key=lambda chart: not chart.title.startswith("GM"))
    lines = [(chart.title, line) for chart in charts for line in chart.rooflines or ()]
    figures = np.array([[*map(as_number, (*line.point, line.computility, line.bw))] for _, line in lines]).reshape(
        -1, 4
    )
    rows = np.flatnonzero((figures > 0).all(axis=1))
    names = Text.of(": ".join(filter(None, (lines[row][0], lines[row][1].bw_name))) for row in rows)
    return RecordedRooflines(np.zeros(len(rows), np.int64), names, *figures[rows].T.copy())
