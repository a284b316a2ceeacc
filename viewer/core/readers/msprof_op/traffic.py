"""What one kernel moved along each memory path, and the work that its counters add up to."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from viewer.core.model.columns import Text
from viewer.core.model.kernel_insides import CountedWork, MemoryPaths, Station

REQUEST_BYTES = 128
"""Of a request to global memory."""
_GIB = 2**30
"""The profiler's GB/s are of this many bytes."""
_OPERATIONS_PER_L0B_BYTE = {"fp16": 16, "int8": 32}
"""Each 512 bytes that the cube reads from L0B are one step of 16×16×16 in fp16."""
_ESTIMATED = {(Station.L1, Station.L2), (Station.L2, Station.HBM)}

CoreFigures = Mapping[tuple[int, str], Mapping[str, float]]
"""By block and core, and then under the CSV files' names."""


class PathKey(NamedTuple):
    block: int
    core: str
    source: Station
    target: Station


class PathFigures(NamedTuple):
    """NaN is not recorded."""

    gib_per_s: float = math.nan
    size_bytes: float = math.nan
    percent_of_peak: float = math.nan


_COLUMNS = {
    (Station.L2, Station.L1): ("", "gm_to_l1_datas(kb)", "gm_to_l1_bw_usage_rate(%)"),
    (Station.L1, Station.L2): ("", "l1_to_gm_datas(kb)(estimate)", "l1_to_gm_bw_usage_rate(%)(estimate)"),
    (Station.L1, Station.L0A): ("l0a_write_bw(gb/s)", "", ""),
    (Station.L1, Station.L0B): ("l0b_write_bw(gb/s)", "", ""),
    (Station.L0A, Station.CUBE): ("l0a_read_bw(gb/s)", "", ""),
    (Station.L0B, Station.CUBE): ("l0b_read_bw(gb/s)", "", ""),
    (Station.CUBE, Station.L0C): ("l0c_write_bw_cube(gb/s)", "", ""),
    (Station.L0C, Station.CUBE): ("l0c_read_bw_cube(gb/s)", "", ""),
    (Station.L0C, Station.L1): ("", "l0c_to_l1_datas(kb)", "l0c_to_l1_bw_usage_rate(%)"),
    (Station.L0C, Station.L2): ("", "l0c_to_gm_datas(kb)", "l0c_to_gm_bw_usage_rate(%)"),
    (Station.L2, Station.UB): ("gm_to_ub_bw(gb/s)", "gm_to_ub_datas(kb)", "gm_to_ub_bw_usage_rate(%)"),
    (Station.UB, Station.L2): ("ub_to_gm_bw(gb/s)", "ub_to_gm_datas(kb)", "ub_to_gm_bw_usage_rate(%)"),
    (Station.UB, Station.VECTOR): ("ub_read_bw_vector(gb/s)", "", ""),
    (Station.VECTOR, Station.UB): ("ub_write_bw_vector(gb/s)", "", ""),
}
"""Where the CSV files have each of a path's `PathFigures`."""
_READ_MISSES = ("r0_read_cache_miss_allocate", "r1_read_cache_miss_allocate")


def memory_paths(
    task: int, duration_ns: int, cores: CoreFigures, recorded: Mapping[PathKey, PathFigures]
) -> MemoryPaths:
    """The paths that the CSV files have, with `recorded` for what they lack. Bytes and bandwidth give each other."""
    paths = _read_misses(cores) | dict(recorded)
    for (block, core), figures in cores.items():
        for ends, columns in _COLUMNS.items():
            rate, size_kib, percent = (figures.get(column, math.nan) for column in columns)
            if not (math.isnan(rate) and math.isnan(size_kib)):
                key, tabled = PathKey(block, core, *ends), (rate, size_kib * 1024, percent)
                others = paths.get(key, PathFigures())
                paths[key] = PathFigures(*(b if math.isnan(a) else a for a, b in zip(tabled, others, strict=True)))
    spans_ns = {key: _averaged_over_ns(figures, duration_ns) for key, figures in cores.items()}
    for (block, _), span_ns in list(spans_ns.items()):
        spans_ns[block, ""] = max(span_ns, spans_ns.get((block, ""), 0))

    order = list(Station)
    keys = sorted(paths, key=lambda key: (key.block, key.core, order.index(key.source), order.index(key.target)))
    rate, size_bytes, percent = np.array([paths[key] for key in keys]).reshape(-1, 3).T
    gib_seconds = np.array([spans_ns.get(key[:2], duration_ns) or np.nan for key in keys]) * _GIB / 1e9
    return MemoryPaths(
        task=np.full(len(keys), task),
        block=np.array([key.block for key in keys], np.int64),
        core=Text.of(key.core for key in keys),
        source=Text.of(key.source.value for key in keys),
        target=Text.of(key.target.value for key in keys),
        size_bytes=np.where(np.isnan(size_bytes), np.rint(rate * gib_seconds), size_bytes),
        gib_per_s=np.where(np.isnan(rate), size_bytes / gib_seconds, rate),
        share_of_peak=percent / 100,
        is_estimate=np.array([key[2:] in _ESTIMATED for key in keys], np.bool_),
    )


def counted_work(task: int, cores: CoreFigures, paths: MemoryPaths) -> CountedWork:
    """The cube's operations come from what it read, as in the profiler's own roofline.

    Its `cube_fops` count the cycles in which it was active, which are more, so they only stand in.
    """

    def total(*names: str) -> float:
        return sum(figures.get(name, 0) for figures in cores.values() for name in names)

    is_int = total("cube_int_instr_number", "cube_int8_ratio") > total("cube_fp_instr_number", "cube_fp16_ratio")
    is_half = total("vec_fp16_instr_number", "vec_fp16_ratio") > total("vec_fp32_instr_number", "vec_fp32_ratio")
    cube_dtype = "int8" if is_int else "fp16"
    l0b_bytes = np.nansum(paths.size_bytes[paths.source.equals(Station.L0B)])
    size_bytes = 1024 * total("read_main_memory_datas(kb)", "write_main_memory_datas(kb)")
    rows = [
        ("cube", cube_dtype, l0b_bytes * _OPERATIONS_PER_L0B_BYTE[cube_dtype] or total("cube_fops")),
        ("vector", "fp16" if is_half else "fp32", total("vec_fops")),
    ]
    rows = [row for row in rows if 0 < row[2] < math.inf and 0 < size_bytes < math.inf]
    return CountedWork(
        task=np.full(len(rows), task),
        core_type=Text.of(row[0] for row in rows),
        dtype=Text.of(row[1] for row in rows),
        operations=np.array([row[2] for row in rows], np.float64),
        size_bytes=np.full(len(rows), size_bytes, np.float64),
    )


def _read_misses(cores: CoreFigures) -> dict[PathKey, PathFigures]:
    """What L2 lacks comes from HBM. The CSV files say nothing of the way back."""
    misses: defaultdict[int, float] = defaultdict(float)
    for (block, _), figures in cores.items():
        for name in figures.keys() & _READ_MISSES:
            misses[block] += figures[name]
    return {
        PathKey(block, "", Station.HBM, Station.L2): PathFigures(size_bytes=count * REQUEST_BYTES)
        for block, count in misses.items()
    }


def _averaged_over_ns(figures: Mapping[str, float], duration_ns: int) -> float:
    """Some versions divide by the kernel's time, and some by the core's. A size beside its bandwidth tells which."""
    size_kib, rate = figures.get("read_main_memory_datas(kb)"), figures.get("main_mem_read_bw(gb/s)")
    if not (size_kib and rate and "time(us)" in figures):
        return duration_ns
    implied_ns = size_kib * 1024 / _GIB / rate * 1e9
    return min(duration_ns, figures["time(us)"] * 1000, key=lambda time_ns: abs(time_ns - implied_ns))
