"""Runs a pure function over many items on several cores."""

import gc
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_IDLE_TIMEOUT_S = 10
"""A worker ends by itself after this long without work, as when its parent was killed."""
_WORKER_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",  # or a `random.py` in the user's current folder would be imported
    # Or glibc hands each item's buffers back to the system, and pays a fault per page for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


def map_in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], most_workers: int
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with its result, in order. Few items are taken ahead, and closing the generator ends the workers.

    Unlike `multiprocessing`, loky never imports the caller's script again.
    """
    import loky  # slow to import, and small files never need it

    count = min(loky.cpu_count(), most_workers)
    pool = loky.ProcessPoolExecutor(count, timeout=_IDLE_TIMEOUT_S, initializer=_prepare_worker, env=_WORKER_SETTINGS)
    pending: deque[tuple[Item, Future[Result] | None]] = deque()

    def submit(item: Item) -> Future[Result] | None:
        with suppress(BrokenExecutor):
            future: Future[Result] = pool.submit(function, item)
            return future
        return None

    def take_oldest() -> tuple[Item, Result]:
        item, future = pending.popleft()
        with suppress(BrokenExecutor):
            if future:
                return item, future.result()
        return item, function(item)  # a worker was killed, perhaps for memory

    try:
        for item in items:
            pending.append((item, submit(item)))
            if len(pending) > 2 * count:
                yield take_oldest()
        while pending:
            yield take_oldest()
    finally:
        pool.shutdown(kill_workers=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    gc.set_threshold(1_000_000)  # decoding makes many objects and no cycles
