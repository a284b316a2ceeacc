"""Decodes blocks on several cores.

A worker is a Python process that runs `serve`. Unlike `multiprocessing`, that never imports the caller's
script again, and a worker ends by itself when its pipe closes, however its parent died.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from viewer.core.readers.chrome.decoding import decode_block
from viewer.core.readers.chrome.events import Events

_MAX_WORKERS = 6
"""More would wait for the parent, which reads the file."""
_PIPE_BYTES, _SIZE_BYTES = 1 << 20, 8
_WORKER_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONUNBUFFERED": "",
    # Or glibc hands each block's buffers back to the system, and pays a fault per page for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}

Decoded = Generator[tuple[bytes, Events | None]]


def decode_here(blocks: Iterable[bytes]) -> Decoded:
    return ((block, decode_block(block)) for block in blocks)


def decode_in_workers(blocks: Iterable[bytes]) -> Decoded:
    """Each block with its `decode_block`, in order. Closing the generator ends the workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers: list[_Worker] = []
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def decode(block: bytes) -> tuple[bytes, Events | None]:
        worker = idle.get()
        try:
            return block, worker.decode(block)
        finally:
            idle.put(worker)

    count = min(cores, _MAX_WORKERS)
    threads = ThreadPoolExecutor(count)
    pending: deque[Future[tuple[bytes, Events | None]]] = deque()
    try:
        for _ in range(count):
            workers.append(_Worker())
            idle.put(workers[-1])
        for block in blocks:
            pending.append(threads.submit(decode, block))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()


class _Worker:
    def __init__(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), **_WORKER_SETTINGS}
        # Decoding makes no cycles to collect. The path's first entry would be the user's current folder.
        program = f"import gc, sys; gc.disable(); del sys.path[0]; from {__name__} import serve; serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=_PIPE_BYTES,
            env=environment,
            start_new_session=True,  # Ctrl+C is the parent's to handle
        )

    def decode(self, block: bytes) -> Events | None:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None
        assert replies is not None
        try:
            requests.write(len(block).to_bytes(_SIZE_BYTES, "little"))
            requests.write(block)
            requests.flush()
            events: Events | None = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):  # it was killed, perhaps for memory
            return decode_block(block)
        return events

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()


def serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    with suppress(BrokenPipeError):
        while size := requests.read(_SIZE_BYTES):
            replies.write(pickle.dumps(decode_block(requests.read(int.from_bytes(size, "little")))))
            replies.flush()
    os._exit(0)  # nobody is left to flush to
