"""Runs a pure function over many items on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from viewer.core.errors import NpuscopeError
from viewer.core.messages import N_, Message
from viewer.core.progress import checkpoint, report

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_S, _ANSWER_TIMEOUT_S, _WORKER_TIMEOUT_S, _POLL_S = 10, 30, 30, 0.2
_MOST_PENDING = 512
"""So that results do not pile up on the workers."""


def map_on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], address: str, warn: Callable[[str], None]
) -> Generator[tuple[Item, Result | Exception], None, None]:
    """Each item with its result or its error, as they come. Dask gives a dead worker's items to the others."""
    try:
        import distributed
    except ImportError as error:
        raise NpuscopeError(N_('a scheduler needs Dask: pip install ".[cluster]" in a checkout')) from error

    report(N_("Connecting to the scheduler"))
    with _without_logs("distributed", "distributed.client", "asyncio", "tornado.application"):
        try:
            client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            message = Message("{address}: no Dask scheduler answers there ({error})", address=address, error=error)
            raise NpuscopeError(message) from error
        waiting, workers = list(reversed(items)), _Workers(address, warn)
        pending: dict[distributed.Future, Item] = {}
        try:
            while waiting or pending:
                checkpoint()
                with _as_a_lost_connection(address):
                    workers.see(set(client.nthreads(callback_timeout=_ANSWER_TIMEOUT_S)))
                    while waiting and len(pending) < _MOST_PENDING:
                        item = waiting.pop()
                        pending[client.submit(function, item, pure=False)] = item
                    done = [future for future in pending if future.done()]
                    if any(future.cancelled() for future in done):
                        client.nthreads(callback_timeout=_ANSWER_TIMEOUT_S)  # it fails if that is why
                        raise NpuscopeError(Message("{address}: the scheduler cancelled the work", address=address))
                    results = []
                    with suppress(distributed.TimeoutError):  # a result is lost with its worker, and is made again
                        for future in done:
                            results.append((future, future.exception() or future.result(_CONNECT_TIMEOUT_S)))
                for future, result in results:
                    yield pending.pop(future), result
                if not done:
                    time.sleep(_POLL_S)
        finally:
            client.close()


class _Workers:
    """Tells of workers that go, and gives up once there has been none for too long."""

    def __init__(self, address: str, warn: Callable[[str], None]) -> None:
        self._address, self._warn = address, warn
        self._known: set[str] | None = None
        self._last_seen_s = time.monotonic()

    def see(self, workers: set[str]) -> None:
        words = {"address": self._address, "seconds": _WORKER_TIMEOUT_S}
        for lost in sorted((self._known or set()) - workers):
            if workers:
                self._warn(
                    Message("{address}: the worker {worker} was lost; the others take over", worker=lost, **words)
                )
            else:
                what = N_("{address}: the worker {worker} was lost, and none is left; waiting {seconds} s for another")
                self._warn(Message(what, worker=lost, **words))
        if self._known is None and not workers:
            self._warn(Message("{address}: the scheduler has no worker; waiting {seconds} s for one", **words))
        self._known = workers
        if workers:
            self._last_seen_s = time.monotonic()
        elif time.monotonic() - self._last_seen_s > _WORKER_TIMEOUT_S:
            raise NpuscopeError(Message("{address}: the scheduler has had no worker for {seconds} s", **words))


@contextmanager
def _as_a_lost_connection(address: str) -> Iterator[None]:
    """Dask fails in many ways once its scheduler is gone, according to how far it has got with reconnecting."""
    try:
        yield
    except NpuscopeError:
        raise
    except Exception as error:
        raise NpuscopeError(Message("{address}: the connection to the scheduler was lost", address=address)) from error


@contextmanager
def _without_logs(*names: str) -> Iterator[None]:
    """What matters is raised, and told in one line."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
