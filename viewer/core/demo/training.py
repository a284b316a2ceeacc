"""Trains the little transformer: twice on one device, for a comparison, and once on eight, one of them slow."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from datetime import datetime, timezone
from pathlib import Path

from viewer.core.demo.profiler import FULL_MHZ, Rank
from viewer.core.demo.transformer import COLLECTIVE, Kernel, Variant, backward, forward, update

STEPS = 3
BEFORE, AFTER, PARALLEL = Variant(fuses_norm=False), Variant(down_slowdown=1.2), Variant(is_parallel=True)
RANKS, SLOW_RANK, SLOW_MHZ = 8, 5, 1500
LOADING_NS, LOGGING_NS = 300_000, 1_800_000
_START_NS, _HOUR_NS = 1_767_603_600 * 10**9, 3600 * 10**9


def write_comparison(folder: Path) -> Path:
    for name, variant, start_ns in (("before", BEFORE, _START_NS), ("after", AFTER, _START_NS + _HOUR_NS)):
        rank = Rank(0, start_ns)
        _train([rank], variant, logs_the_loss=variant is BEFORE)
        rank.write(folder / name / _profile_name(0, start_ns))
    return folder


def write_slow_rank(folder: Path) -> Path:
    ranks = [Rank(number, _START_NS, SLOW_MHZ if number == SLOW_RANK else FULL_MHZ) for number in range(RANKS)]
    _train(ranks, PARALLEL, logs_the_loss=False)
    for number, rank in enumerate(ranks):
        rank.write(folder / _profile_name(number, _START_NS), RANKS)
    return folder


def _profile_name(number: int, start_ns: int) -> str:
    """The time in it tells which run is the older."""
    started = datetime.fromtimestamp(start_ns // 10**9, timezone.utc)
    return f"demo_{4100 + number}_{started:%Y%m%d%H%M%S}000_ascend_pt"


def _train(ranks: Sequence[Rank], variant: Variant, logs_the_loss: bool) -> None:
    for step in range(1, STEPS + 1):
        with ExitStack() as steps:
            for rank in ranks:
                steps.enter_context(rank.in_step(step))
                with rank.calling("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"):
                    rank.spend(LOADING_NS)
            _run(ranks, "train.py(41): forward", forward(variant))
            for rank in ranks if logs_the_loss else ():
                with rank.calling("train.py(58): log_loss", "python_function"):
                    with rank.calling("aten::item"):
                        rank.synchronise()
                    rank.spend(LOGGING_NS)
            _run(ranks, "train.py(64): backward", backward(variant))
            _run(ranks, "train.py(70): update", update())


def _run(ranks: Sequence[Rank], function: str, kernels: Iterable[Kernel]) -> None:
    with ExitStack() as frames:
        for rank in ranks:
            frames.enter_context(rank.calling(function, "python_function"))
        for kernel in kernels:
            if kernel.engine == COLLECTIVE:
                Rank.all_reduce(ranks, kernel)
            else:
                for rank in ranks:
                    rank.compute(kernel)
