"""Opens, reloads and closes runs and sweeps. What is open changes only once the files have been read."""

import ctypes
import platform
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from viewer.core import units
from viewer.core.errors import explained
from viewer.core.graph.diagram import Viewpoint
from viewer.core.messages import _, in_a_row
from viewer.core.model.part import Starts
from viewer.core.views.format import SavedView
from viewer.core.views.preview_place import PlaceInPreview
from viewer.core.views.remembering import open_as_left
from viewer.core.views.restoring import Restored, open_view
from viewer.core.workspace.history import History
from viewer.core.workspace.opening import Opened, open_captures, open_sources, reopen_run, reopen_sweep
from viewer.core.workspace.pointing import selection_at, target_of
from viewer.core.workspace.recognising import is_view
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source
from viewer.ui.background.runner import Result
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.controllers.previewer import Previewer
from viewer.ui.state.view_state import ViewState

_MOST_PROBLEMS = 5


def _return_freed_memory() -> None:
    """glibc would hold on to the reader's scratch space and the previous trace."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


Request = Callable[["Opener"], None]


class Opener(QObject):
    """Opens runs, one piece of work at a time. Opening anew drops the others; adding and reloading wait their turn."""

    opened = Signal(object)  # the Opened
    failed = Signal(str)
    leaving = Signal()
    """Runs are about to be closed."""
    restored = Signal(object)  # the Restored
    resumed = Signal(object)
    """With the `ViewPosition` to which the user had gone in the preview of what was opened."""
    view_differs = Signal(str)

    def __init__(self, state: ViewState, navigator: Navigator) -> None:
        super().__init__(state)
        self._state, self._navigator, self._workspace = state, navigator, state.workspace
        self._waiting: deque[Callable[[], None]] = deque()
        self._unfinished: list[Request] = []
        self.previewer = Previewer(state.runner, self)
        self.use_cache = True
        self.views_folder: Path | None = None
        """Where the user's place in each trace is remembered."""
        state.run_derived.connect(self._add)

    def sources(self, paths: Sequence[Path]) -> list[Source]:
        return [Source(path, use_cache=self.use_cache) for path in paths]

    def open(self, sources: Sequence[Source], then: Callable[[Opened], None] | None = None) -> None:
        """Runs take the place of the open runs, and a sweep that of the open sweep."""

        def show(restored: Restored) -> None:
            self.show(restored, self.previewer.take_place())
            if then:
                then(restored.opened)

        self._waiting.clear()
        self._start(self.previewer.watched(partial(open_as_left, sources, self.views_folder)), show)
        self._unfinished = [partial(Opener.open, sources=sources)]

    def open_view(self, view: SavedView) -> None:
        """One that is in no file."""
        self._start(partial(open_view, view, Path(), self.use_cache), self.show)
        self._unfinished = [partial(Opener.open_view, view=view)]

    def add(self, sources: Sequence[Source], then: Callable[[Opened], None] | None = None) -> None:
        is_first = not (self._workspace.runs or self._workspace.sweep_sources or self._state.runner.is_running(self))
        if is_first or any(is_view(source.path) for source in sources):
            self.open(sources)
            return

        def show(opened: Opened) -> None:
            place = self.previewer.take_place()
            self._add(opened)
            self._resume(place, opened)
            if then:
                then(opened)

        def start() -> None:
            self._start(self.previewer.watched(partial(open_sources, sources, self._workspace.sweep_sources)), show)

        self._in_turn(start)
        self._unfinished.append(partial(Opener.add, sources=sources))

    def cancel(self) -> list[Request]:
        """Stop opening. Returns what another opener would have to be asked, to go on."""
        unfinished = self._unfinished if self._state.runner.is_running(self) else []
        self._state.runner.cancel(self)
        return unfinished

    def add_captures(self, labels: Mapping[Path, str], then: Callable[[Sequence[Run]], None]) -> None:
        """Add one run from each folder under its label, and start the history afresh at the last."""

        def show(opened: Opened) -> None:
            for run, label in zip(opened.runs, labels.values(), strict=True):
                self._workspace.rename(run, label)
            self._state.history = History()
            self._add(opened)
            then(opened.runs)

        self._in_turn(lambda: self._start(partial(open_captures, self.sources(list(labels))), show))

    def reload_run(
        self,
        ticks_per_us: float | None = None,
        cube_cores: int | None = None,
        key: str = "",
        starts: Starts | None = None,
    ) -> None:
        """Reload a run, by default the current one. The view is kept, unless the clock rate or core count changes."""
        key = key or self._state.current.run.key

        def start() -> None:
            run = self._workspace.run(key)
            if run and not run.files:
                self._state.runner.announced.emit(_("A prediction has no files to reload."))
            if run is None or not run.files:
                self._start_next()
                return
            names = [shown.analysed.part.name for shown in self._workspace.shown_parts() if shown.analysed.run is run]
            rate = ticks_per_us or run.source.ticks_per_us
            source = replace(run.source, ticks_per_us=rate, cube_cores=cube_cores or run.source.cube_cores)
            source = replace(source, starts=starts or source.starts)
            work = partial(reopen_run, run, names, self._workspace.known_files(), source)
            show = self._add if ticks_per_us or cube_cores or starts else self._show_reloaded
            self._start(work, show, is_wanted=lambda: run in self._workspace.runs)

        self._in_turn(start)

    def reload_sweep(self) -> None:
        def start() -> None:
            if sources := self._workspace.sweep_sources:
                self._start(
                    partial(reopen_sweep, sources), self._take, is_wanted=lambda: self._workspace.sweep is not None
                )
            else:
                self._start_next()

        self._in_turn(start)

    def show(self, restored: Restored, place: PlaceInPreview | None = None) -> None:
        """Show a restored view in place of what is open. A `place` that the user has gone to meanwhile comes first."""
        restored = place.overriding(restored) if place else restored
        if restored.opened.runs or restored.opened.lone_job:
            self.leaving.emit()
            self._navigator.stop()
            self._workspace.close_all_runs()
            self._state.history = History()
            self._state.empty()
        self._workspace.take(restored.opened, keeping=self._state.pinned_parts)
        restored.arrange(self._workspace)
        self._enter(restored.opened)
        self.restored.emit(restored)
        self._resume(place, restored.opened)
        if restored.is_from_a_file and restored.remarks:
            self.view_differs.emit("\n\n".join(restored.remarks[:_MOST_PROBLEMS]))
        elif restored.remarks or (restored.view_position and restored.view_position.in_view_ns):
            is_zoomed = restored.view_position and restored.view_position.in_view_ns
            back = [_("This is where you were. Ctrl+0 shows the whole run.")] if is_zoomed else []
            self._state.runner.announced.emit(in_a_row(*back, *restored.remarks))

    def close_run(self, run: Run) -> None:
        state, workspace = self._state, self._workspace
        self.leaving.emit()
        place, is_current = workspace.runs.index(run), state.is_open and state.current.run is run
        if (bound_for := self._navigator.bound_for) and bound_for.run == run.key:
            self._navigator.stop()
        workspace.close(run)
        state.history.forget(lambda target: target.run == run.key)
        nearest_first = [*workspace.runs[place:], *reversed(workspace.runs[:place])]
        others = [other for other in nearest_first if not other.failure]
        successor = next((other for other in others if workspace.in_memory(other)), None)
        if not is_current:
            state.catch_up()
        elif successor:
            self._navigator.choose(successor)
        else:
            state.empty()
        if others and not state.is_open:
            self._navigator.choose(others[0])
        state.runs_changed.emit()
        self._free_memory()

    def close_lone_job(self) -> None:
        self._workspace.lone_job = None
        self._state.runs_changed.emit()

    def close_sweep(self) -> None:
        self._workspace.close_sweep()
        self._state.sweep_changed.emit()

    def _add(self, opened: Opened) -> None:
        self._workspace.take(opened, keeping=self._state.pinned_parts)
        self._enter(opened)

    def _enter(self, opened: Opened) -> None:
        if opened.part_groups:
            self._navigator.stop()
            self._state.set_time_range(None)  # it was drawn on another run
            self._navigator.enter(opened.part_groups[0][0])
        self._tell_of(opened)
        self.opened.emit(opened)

    def _resume(self, place: PlaceInPreview | None, opened: Opened) -> None:
        if place and (part_group := place.part_group_among(opened.part_groups)):
            self.resumed.emit(place.in_whole(part_group))

    def _take(self, opened: Opened) -> None:
        self._workspace.take(opened, keeping=self._state.pinned_parts)
        self._tell_of(opened)

    def _show_reloaded(self, opened: Opened) -> None:
        state, run, bound_for = self._state, opened.runs[0], self._navigator.bound_for
        if bound_for is None or not state.is_open:
            return
        inside = state.kernel and target_of(state.kernel, state.selection)
        in_view = None if state.viewport.is_at_home else state.viewport.in_view_ns
        state.come_out(remember=False)
        target = target_of(state.current, state.selection)
        self._workspace.take(opened, keeping={*state.pinned_parts, state.current.key})
        state.history.forget(lambda earlier: earlier.run == run.key and earlier.part not in ("", *run.part_names))
        parts = [shown.analysed for shown in self._workspace.shown_parts()]
        if part := next((part for part in parts if part.key == state.current.key), None):
            state.stand_on(part, selection_at(part, target, Viewpoint()), reveal=False, remember=False)
            if not state.viewport.touches(state.viewport.home_ns):
                state.viewport.go_home()
            if inside:
                self._navigator.return_inside(inside, in_view)
        else:
            self._navigator.enter(opened.part_groups[0][0], remember=target.part not in run.part_names)
        if bound_for.run == run.key and bound_for.part not in ("", state.current.part.name):
            if bound_for.part in run.part_names:  # the user went on to it while the run was being read
                self._navigator.go(bound_for)
            else:
                state.runner.announced.emit(_("{part} is no longer there.").format(part=bound_for.part))
        self._tell_of(opened)
        if new_runs := opened.runs[1:]:
            labels = units.listed([self._workspace.label(run) for run in new_runs[:3]], len(new_runs))
            state.runner.announced.emit(_("New in the folder: {runs}").format(runs=_(labels)))

    def _tell_of(self, opened: Opened) -> None:
        self._state.runs_changed.emit()
        if opened.sweep is not None:
            self._state.sweep_changed.emit()
        if problems := [*map(explained, opened.refusals), *opened.problems]:
            self.failed.emit("\n\n".join(map(_, problems[:_MOST_PROBLEMS])))
        self._free_memory()

    def _free_memory(self) -> None:
        self._state.runner.start(_return_freed_memory, _return_freed_memory, lambda _result: None)

    def _in_turn(self, start: Callable[[], None]) -> None:
        if self._state.runner.is_running(self):
            self._waiting.append(start)
        else:
            self._waiting.clear()  # left over from work that the user cancelled
            self._unfinished = []
            start()

    def _start(
        self, work: Callable[[], Result], show: Callable[[Result], None], is_wanted: Callable[[], bool] = lambda: True
    ) -> None:
        """What is being reloaded may be closed before the work is done."""

        def done(result: Result) -> None:
            if is_wanted():
                show(result)
            self._start_next()

        def failed(message: str) -> None:
            self.failed.emit(message)
            self._start_next()

        self._state.runner.start(self, work, done, failed)
        self._state.runner.progressed.emit(self, _("Opening"), None)

    def _start_next(self) -> None:
        if self._waiting:
            self._waiting.popleft()()
