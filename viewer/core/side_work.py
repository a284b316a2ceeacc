"""Work that no answer depends on, such as writing the cache, on a thread beside the work that asked for it.

It is done at once, unless the program has entered `on_a_thread`. So a caller of the API finds it done, and a worker
process, which may be ended as soon as it has answered, loses none.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from viewer.core.progress import Cancelled, Monitor, checkpoint

_CHECK_INTERVAL_S, _PATIENCE_S = 0.1, 0.5


class _SideThread(threading.Thread):
    def __init__(self, key: Hashable, work: Callable[[], object]) -> None:
        super().__init__(target=work, daemon=True)
        self.key, self.monitor = key, Monitor()
        self.ended = threading.Event()
        """A `join` that Ctrl+C has interrupted takes the thread for ended."""

    def run(self) -> None:
        try:
            with suppress(Cancelled, MemoryError), self.monitor.watching():
                super().run()
        finally:
            self.ended.set()

    def wait(self) -> None:
        while not self.ended.wait(_CHECK_INTERVAL_S):
            checkpoint()


_threaded_process: int | None = None
"""The process that is inside `on_a_thread`. A forked worker inherits this, but has another id."""


@contextmanager
def on_a_thread() -> Iterator[None]:
    """The block ends when the side work has. Ctrl+C gives that up, but an error does not."""
    global _threaded_process
    _threaded_process = os.getpid()
    try:
        yield
    except KeyboardInterrupt:
        give_up()
        raise
    finally:
        _threaded_process = None
        try:
            _wait_for_all()
        finally:
            give_up()


def start(key: Hashable, work: Callable[[], object]) -> None:
    """Earlier work ends first, or the data that it holds would pile up behind a slow disk."""
    if _threaded_process == os.getpid():
        _wait_for_all()
        _SideThread(key, work).start()
    else:
        work()


def wait_for(key: Hashable) -> None:
    for thread in _running():
        if thread.key == key:
            thread.wait()


def make_way_for_a_fork() -> None:
    """Wait for the side work, if nothing else keeps this process from having a single thread."""
    if threading.active_count() == len(threads := _running()) + 1:
        for thread in threads:
            thread.wait()
            while Path(f"/proc/self/task/{thread.native_id}").exists():  # Linux lists it for a moment longer
                time.sleep(0.001)


def give_up() -> None:
    """Cancel the side work. It has a moment to clean up after itself, and then nothing waits for it."""
    for thread in _running():
        thread.monitor.cancel()
        thread.ended.wait(_PATIENCE_S)


def _wait_for_all() -> None:
    for thread in _running():
        thread.wait()


def _running() -> list[_SideThread]:
    threads = threading.enumerate()
    return [thread for thread in threads if isinstance(thread, _SideThread) and not thread.monitor.cancelled]
