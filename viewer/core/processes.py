"""Runs a pure function over many items on several cores."""

import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TypeVar

from viewer.core import side_work
from viewer.core.progress import checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")

_PARENT_CHECK_INTERVAL_S = 0.5
_ALSO_NEEDED_TO_START = {"loky", "cloudpickle", "psutil", "argparse", "pkgutil", "runpy"}
_LARGEST_KEPT_BYTES = 30 << 20
_is_worker = ContextVar("is_worker", default=False)


@contextmanager
def as_a_worker() -> Iterator[None]:
    """Work that is already one of many starts no processes of its own."""
    token = _is_worker.set(True)
    try:
        yield
    finally:
        _is_worker.reset(token)


def map_in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], most_workers: int
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with its result, in order. Few items are taken ahead, and closing the generator ends the workers.

    Unlike `multiprocessing`, loky never imports the caller's script again.
    """
    import multiprocessing

    import loky  # slow to import, and small files never need it

    can_fork = _can_fork()
    if _is_worker.get() or (not can_fork and _current_folder_hides_a_module()):
        yield from ((item, function(item)) for item in items)
        return
    count = min(loky.cpu_count(), most_workers)
    pool = loky.ProcessPoolExecutor(
        count,
        context=multiprocessing.get_context("fork") if can_fork else None,
        initializer=_prepare_worker,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    pending: deque[tuple[Item, Future[Result] | None]] = deque()

    def submit(item: Item) -> Future[Result] | None:
        with suppress(BrokenExecutor), _interrupts_deferred() if can_fork else nullcontext():
            future: Future[Result] = pool.submit(function, item)
            return future
        return None

    def take_oldest() -> tuple[Item, Result]:
        item, future = pending.popleft()
        with suppress(BrokenExecutor, MemoryError):
            if future:
                while not wait([future], _PARENT_CHECK_INTERVAL_S).done:
                    checkpoint()
                return item, future.result()
        return item, function(item)  # a worker was killed, or ran out of memory

    try:
        for item in items:
            pending.append((item, submit(item)))
            if len(pending) > 2 * count:
                yield take_oldest()
        while pending:
            yield take_oldest()
    finally:
        pool.shutdown(kill_workers=True)


def keep_freed_memory() -> None:
    """For work that makes the same large buffers again and again, and would pay a fault for each page of each.

    glibc hands freed memory back to the system, but for twice the largest buffer that it has seen freed.
    """
    bytes(_LARGEST_KEPT_BYTES)


def _can_fork() -> bool:
    """A copy of this process is ready at once, with all imported. It is safe if no other thread could hold a lock."""
    with suppress(OSError):
        side_work.make_way_for_a_fork()
        return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1
    return False


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Python drops a Ctrl+C that arrives while it forks."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _current_folder_hides_a_module() -> bool:
    """loky's processes start with that folder first on their path, and would run the user's own `random.py`."""
    needed = (sys.stdlib_module_names & sys.modules.keys()) | _ALSO_NEEDED_TO_START
    found = (PathFinder.find_spec(name, [""]) for name in needed)
    return any(spec and spec.origin for spec in found)


def _prepare_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    gc.disable()  # the work makes many objects and no cycles
    keep_freed_memory()
    if os.name == "posix":  # elsewhere a launcher may stand between the two
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A worker whose parent was killed would wait for ever to hand over its result."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_INTERVAL_S)
    os._exit(1)
