"""Progress and cancellation for long work.

Whoever starts the work watches it with a `Monitor`. The work calls `report` or `checkpoint` now and
then, and needs no handle: the monitor travels in the thread's context.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]


class Cancelled(BaseException):
    """Unwinds cancelled work. Like KeyboardInterrupt, it passes through `except Exception`."""


class Monitor:
    def __init__(self, listener: Listener | None = None, pause: Callable[[], None] | None = None) -> None:
        """`pause` is called at each checkpoint, and may hold the work up."""
        self.listener, self.pause = listener, pause
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _monitor.set(self)
        try:
            yield
        finally:
            _monitor.reset(token)


_monitor: ContextVar[Monitor | None] = ContextVar("monitor", default=None)
_is_reported = ContextVar("is_reported", default=True)


def checkpoint() -> None:
    """Stop here if the work was cancelled."""
    monitor = _monitor.get()
    if monitor and monitor.pause and not monitor.cancelled:
        monitor.pause()
    if monitor and monitor.cancelled:
        raise Cancelled


def report(activity: str, fraction: float | None = None) -> None:
    """Say what is being done and, where known, how much of it is. Also a checkpoint.

    Whoever shows `activity` translates it, so it is a `Message` or is marked with `N_`.
    """
    checkpoint()
    monitor = _monitor.get()
    if monitor and monitor.listener and _is_reported.get():
        monitor.listener(activity, fraction)


@contextmanager
def unreported() -> Iterator[None]:
    """For a detour that should not move the progress bar. It can still be held up and cancelled."""
    token = _is_reported.set(False)
    try:
        yield
    finally:
        _is_reported.reset(token)


def blocks(count: int, size: int = 16_384) -> Iterator[range]:
    """`range(count)` in pieces with a checkpoint before each, for loops too hot to check every step."""
    for start in range(0, count, size):
        checkpoint()
        yield range(start, min(start + size, count))
