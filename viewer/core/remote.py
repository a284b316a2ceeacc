"""Runs a pure function over many items on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from viewer.core.errors import NpuscopeError
from viewer.core.messages import N_, Message
from viewer.core.progress import checkpoint, report

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_TIMEOUT_S, _POLL_S = 10, 0.2
_MOST_PENDING = 512
"""So that results do not pile up on the workers."""


def map_on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], address: str
) -> Generator[tuple[Item, Result | Exception], None, None]:
    """Each item with its result or its error, as they come. Dask gives a dead worker's items to the others."""
    try:
        import distributed
    except ImportError as error:
        raise NpuscopeError(N_('a scheduler needs Dask: pip install ".[cluster]" in a checkout')) from error

    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what matters is raised, and told in one line
    report(N_("Connecting to the scheduler"))
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        message = Message("{address}: no Dask scheduler answers there ({error})", address=address, error=error)
        raise NpuscopeError(message) from error
    with client:
        waiting = list(reversed(items))
        pending: dict[distributed.Future, Item] = {}
        while waiting or pending:
            while waiting and len(pending) < _MOST_PENDING:
                item = waiting.pop()
                pending[client.submit(function, item, pure=False)] = item
            checkpoint()
            if client.status != "running":
                raise NpuscopeError(Message("{address}: the connection to the scheduler was lost", address=address))
            done = [future for future in pending if future.done()]
            for future in done:
                if future.cancelled():
                    message = Message("{address}: the scheduler cancelled the work, or went away", address=address)
                    raise NpuscopeError(message)
                yield pending.pop(future), future.exception() or future.result()
            if not done:
                if not client.nthreads():
                    report(N_("Waiting for a worker to join the scheduler"))
                time.sleep(_POLL_S)
