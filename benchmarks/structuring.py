"""Finding the iterations and layers of a bare table of kernels."""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import viewer
from benchmarks.inputs import generated
from benchmarks.measure import expect, result
from viewer.core.analysis.analyses import Analyses
from viewer.core.workspace.interval_tracks import structure_tracks

_KERNELS, _LAYERS, _REPEATS, _LIMIT_S = 1_000_000, 32, 3, 1.5
_LAYER = "RmsNorm MatMulV3 RotaryMul Cast FlashAttentionScore MatMulV3 Add RmsNorm MatMulV3 SwiGlu MatMulV3 Add".split()  # noqa: SIM905
_ITERATION = ["GatherV2", *_LAYER * _LAYERS, "RmsNorm", "MatMulV3", "ArgMaxV2"]
"""388 kernels."""


def structures(folder: Path) -> None:
    plain_s = _seconds(folder, _repeating, _KERNELS, (_LAYERS,))
    result("finding the structure of 1M kernels", f"{plain_s:.2f} s", "", plain_s, _LIMIT_S, " s")
    fewer_s = _seconds(folder, _repeating, _KERNELS // 4, (_LAYERS,))
    result("the same", f"{plain_s:.2f} s", f"a quarter of them: {fewer_s:.2f} s", plain_s / fewer_s, 5)
    stray_s = _seconds(folder, _with_strays, _KERNELS, (_LAYERS,))
    result("the same with 1 stray kernel in 200", f"{stray_s:.2f} s", "", stray_s, _LIMIT_S, " s")
    short_s = _seconds(folder, _short, _KERNELS, (2,))
    result("the same in iterations of 28 kernels", f"{short_s:.2f} s", "", short_s, _LIMIT_S, " s")
    random_s = _seconds(folder, _without_repeats, _KERNELS, ())
    result("the same with no repeats", f"{random_s:.2f} s", f"with repeats: {plain_s:.2f} s", random_s / plain_s, 1)


def _repeating() -> Iterator[str]:
    return cycle(_ITERATION)


def _short() -> Iterator[str]:
    return cycle([*_ITERATION[: 1 + 2 * len(_LAYER)], *_ITERATION[-3:]])


def _with_strays() -> Iterator[str]:
    noise = random.Random(1)
    for name in _repeating():
        yield name
        if noise.random() < 1 / 200:
            yield noise.choice(("MemSet", "Cast", "TransData"))


def _without_repeats() -> Iterator[str]:
    noise, names = random.Random(2), [*dict.fromkeys(_LAYER), *(f"Op{number}x" for number in range(50))]
    while True:
        yield noise.choice(names)


def _lines(names: Callable[[], Iterator[str]], count: int) -> Iterator[str]:
    yield "Task ID,Stream ID,Name,Type,Accelerator Core,Start Time(us),Duration(us)\n"
    for row, name in enumerate(islice(names(), count)):
        yield f"{row % 65536},2,{name},{name},AI_CORE,{row * 10},8\n"


def _seconds(folder: Path, names: Callable[[], Iterator[str]], count: int, stacks: tuple[int, ...]) -> float:
    """All that structure adds to opening: the groups, their times, those that stand out, and the tracks."""
    path = folder / f"structure{names.__name__}-{count}" / "kernel_details.csv"
    part = viewer.load(generated(path, partial(_lines, names, count))).part()
    times_s = []
    for _turn in range(_REPEATS):
        analyses = Analyses(part)
        _ = analyses.host_calls, analyses.launching_calls, part.traits
        started = time.process_time()
        structure, _ = analyses.structure, (analyses.iterations, analyses.standouts)
        for track in structure_tracks(analyses):
            track.prepared()
        times_s.append(time.process_time() - started)
        assert structure is not None
        expect("the stacks", structure.labels.stacks, stacks)
    if names is _repeating:
        whole = sum(iteration.is_whole for iteration in structure.labels.iterations)
        expect("the number of iterations", whole, count // len(_ITERATION))
    return statistics.median(times_s)
