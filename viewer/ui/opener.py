"""Opens files in the background. The view changes only once they have all been read."""

import ctypes
import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from viewer.core.demo.files import load_demo
from viewer.core.loading import load, side_by_side
from viewer.core.study import Study, study_of
from viewer.core.tuner.reading import is_sweep, load_sweep
from viewer.core.tuner.sweep import Sweep
from viewer.ui.state import ViewState


@dataclass(frozen=True)
class Request:
    paths: tuple[Path, ...] = ()
    demo: bool = False
    ticks_per_us: float | None = None
    use_cache: bool = True


@dataclass(frozen=True, eq=False)
class Opened:
    study: Study | None
    sweep: Sweep | None


def read(request: Request) -> Opened:
    sweeps = [path for path in request.paths if is_sweep(path)]
    traces = [load_demo()] if request.demo else []
    for path in request.paths:
        if path not in sweeps:
            traces.append(load(path, ticks_per_us=request.ticks_per_us, use_cache=request.use_cache))
    return Opened(study_of(side_by_side(traces)) if traces else None, load_sweep(sweeps) if sweeps else None)


def _return_freed_memory() -> None:
    """glibc would hold on to the reader's scratch space and the previous trace."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class Opener(QObject):
    opened = Signal(object, object)  # the Request, and what it Opened
    failed = Signal(str)

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._state = state
        self.use_cache = True
        self.trace_request = self.sweep_request = Request()

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.open(Request(tuple(paths), use_cache=self.use_cache))

    def open(self, request: Request) -> None:
        self._start(request, lambda opened: self.show(request, opened))

    def reload(self, request: Request) -> None:
        """Read again, and keep the view."""
        self._start(request, lambda opened: self.show(request, opened, keep_view=True))

    def set_clock_rate(self, ticks_per_us: float) -> None:
        self.open(replace(self.trace_request, ticks_per_us=ticks_per_us))

    def cancel(self) -> None:
        self._state.jobs.cancel(self)

    def show(self, request: Request, opened: Opened, keep_view: bool = False) -> None:
        if opened.study:
            self.trace_request = request
            (self._state.reopen if keep_view else self._state.open)(opened.study)
        if opened.sweep is not None:
            self.sweep_request = request
            self._state.open_sweep(opened.sweep)
        self.opened.emit(request, opened)
        self._state.jobs.start(_return_freed_memory, _return_freed_memory, lambda _: None)

    def _start(self, request: Request, done: Callable[[Opened], object]) -> None:
        self._state.jobs.start(self, lambda: read(request), done, self.failed.emit)
        self._state.jobs.progressed.emit(self, "Opening", None)
