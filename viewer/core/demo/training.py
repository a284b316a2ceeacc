"""Trains the little transformer: twice on one device, for a comparison, and once on eight, one of them slow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime, timezone
from itertools import groupby
from pathlib import Path

from viewer.core.demo.profiler import FULL_MHZ, PYTHON, Rank
from viewer.core.demo.transformer import COLLECTIVE, ForwardCall, Kernel, Variant, forward, update

STEPS = 3
BEFORE, AFTER, PARALLEL = Variant(fuses_norm=False), Variant(down_slowdown=1.2), Variant(is_parallel=True)
RANKS, SLOW_RANK, SLOW_MHZ = 8, 5, 1500
LOADING_NS, LOGGING_NS = 300_000, 3_600_000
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
    operators = list(forward(variant))
    for step in range(1, STEPS + 1):
        numbered = list(enumerate(operators, step * len(operators)))
        with _on_all(ranks, Rank.in_step, step):
            for rank in ranks:
                with rank.calling("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"):
                    rank.spend(LOADING_NS)
            with _on_all(ranks, Rank.calling, "train.py(41): forward", PYTHON):
                _forward(ranks, numbered)
            for rank in ranks if logs_the_loss else ():
                with rank.calling("train.py(58): log_loss", PYTHON):
                    with rank.calling("aten::item"):
                        rank.synchronise()
                    rank.spend(LOGGING_NS)
            with _on_all(ranks, Rank.calling, "train.py(64): backward", PYTHON):
                for sequence, operator in reversed(numbered):
                    if operator.node:
                        with _on_all(ranks, Rank.in_backward_of, operator.node, sequence):
                            _run(ranks, operator.gradients)
            with _on_all(ranks, Rank.calling, "Optimizer.step#AdamW.step"):
                _run(ranks, update())


def _forward(ranks: Sequence[Rank], numbered: Iterable[tuple[int, ForwardCall]], depth: int = 0) -> None:
    """Call each module of this depth around the operators that are in it."""
    for module, inside in groupby(numbered, lambda pair: pair[1].modules[depth : depth + 1]):
        if module:
            with _on_all(ranks, Rank.calling, f"nn.Module: {module[0]}", PYTHON):
                _forward(ranks, inside, depth + 1)
        else:
            for sequence, operator in inside:
                _run(ranks, [operator.kernel], sequence if operator.node else None)


def _run(ranks: Sequence[Rank], kernels: Iterable[Kernel], sequence: int | None = None) -> None:
    for kernel in kernels:
        if kernel.engine == COLLECTIVE:
            Rank.all_reduce(ranks, kernel)
        else:
            for rank in ranks:
                rank.compute(kernel, sequence)


@contextmanager
def _on_all(ranks: Sequence[Rank], call: Callable[..., AbstractContextManager[None]], *args: object) -> Iterator[None]:
    with ExitStack() as calls:
        for rank in ranks:
            calls.enter_context(call(rank, *args))
        yield
