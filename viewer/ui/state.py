"""The one state that all panes observe and change."""

from collections import deque
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from viewer.core.analysis.bounds import Bound
from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.search import Matches
from viewer.core.graph.diagram import Level, Place
from viewer.core.model.arrays import Flags, Ints, mask_of
from viewer.core.model.notes import Note
from viewer.core.study import PartStudy, Study
from viewer.core.tuner.sweep import Sweep
from viewer.ui.colouring import ColourBy, Colouring, usual_colours
from viewer.ui.jobs import Jobs
from viewer.ui.selection import Selection
from viewer.ui.viewport import Viewport

_HISTORY = 200


class ViewState(QObject):
    opened = Signal()
    """Another trace. `part_changed` and the rest follow."""
    part_changed = Signal()
    selection_changed = Signal()
    reveal_wanted = Signal()
    """The selection was made somewhere else, and should be scrolled to."""
    scope_changed = Signal()
    """The time range or the filter."""
    looks_changed = Signal()
    """Colours, the critical chain or the theme. It is sent only while a trace is open."""
    theme_changed = Signal()
    sweep_changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.viewport = Viewport(self)
        self.study: Study | None = None
        self.sweep: Sweep | None = None
        self.selection = Selection()
        self.time_range: TimeRange | None = None
        self.bound_filter: Bound | None = None
        self.matches: Matches | None = None
        self.passes: Flags | None = None
        """The current part's tasks that pass the filter, if there is one."""
        self.lit: Flags | None = None
        """The current part's tasks to stand out, if any are to."""
        self.colour_by = ColourBy.NAME
        self.colourings: list[Colouring] = []
        self.shows_chain = False
        self._past: deque[Selection] = deque(maxlen=_HISTORY)
        self._future: list[Selection] = []

    @property
    def current(self) -> PartStudy:
        assert self.study is not None
        return self.study.parts[self.selection.part]

    @property
    def colouring(self) -> Colouring:
        return self.colourings[self.selection.part]

    @property
    def notes(self) -> tuple[Note, ...]:
        return (*(self.study.trace.notes if self.study else ()), *(self.sweep.notes if self.sweep is not None else ()))

    def open(self, study: Study, colour_by: ColourBy | None = None) -> None:
        self.colour_by = colour_by or usual_colours(study.parts[0])
        self.study, self.selection = study, Selection()
        self.time_range, self.shows_chain = None, False
        self._past.clear()
        self._future.clear()
        self.colourings = [Colouring(part, self.colour_by) for part in study.parts]
        self.viewport.reset(study.home_ns, study.extent_ns)
        self._forget_filter()
        for signal in (self.opened, self.part_changed, self.looks_changed, self.scope_changed, self.selection_changed):
            signal.emit()

    def reopen(self, study: Study) -> None:
        """Open a trace that was read again, keeping whatever of the view still applies."""
        viewport, task, marks = self.viewport, self.selection.task, self.viewport.marks
        name, key = self.current.part.name, None if task is None else self.current.part.tasks.key(task)
        in_view, time_range, shows_chain = (viewport.begin_ns, viewport.end_ns), self.time_range, self.shows_chain
        self.open(study, self.colour_by)
        if name in study.trace.part_names:
            self.select_part(study.trace.part_names.index(name))
        self.show_chain(shows_chain)
        if key is not None and (task := self.current.part.tasks.find(key)) is not None:
            self.select_task(task, reveal=False)
        if in_view[0] < study.extent_ns[1] and in_view[1] > study.extent_ns[0]:
            viewport.marks = marks
            viewport.show(*in_view)
            self.set_time_range(time_range)

    def open_sweep(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self.sweep_changed.emit()

    def refresh_theme(self) -> None:
        self.theme_changed.emit()
        if self.study:
            self.looks_changed.emit()

    def select(self, selection: Selection, *, reveal: bool = True) -> None:
        if not selection.same_as(self.selection):
            self._past.append(self.selection)
            self._future.clear()
        self._show(selection, reveal)

    def select_task(self, task: int, *, reveal: bool = True) -> None:
        first = int(self.current.part.tasks.first_slice[task])
        selection = Selection(self.selection.part, task, first if first >= 0 else None, place=Place(Level.TASK, task))
        self.select(selection, reveal=reveal)

    def select_slice(
        self, row: int, part: int | None = None, gap: TimeRange | None = None, *, reveal: bool = True
    ) -> None:
        assert self.study is not None
        part = self.selection.part if part is None else part
        task = int(self.study.parts[part].part.slices.task[row])
        place = Place(Level.TASK, task) if task >= 0 else Place(Level.SLICE, row)
        self.select(Selection(part, task if task >= 0 else None, row, gap=gap, place=place), reveal=reveal)

    def select_tasks(self, tasks: Ints, title: str, place: Place | None = None) -> None:
        """Light a set of tasks. The graph pane stays where it is unless given a place."""
        if len(tasks) == 1 and place is None:
            self.select_task(int(tasks[0]))
        else:
            self.select(Selection(self.selection.part, tasks=tasks, title=title, place=place or self.selection.place))

    def select_finding(self, finding: int, *, reveal: bool = True) -> None:
        found = self.current.report.findings[finding]
        involved = {*found.tasks, *(task for edge in found.absent_edges + found.illegal_edges for task in edge)}
        tasks, place = np.array(sorted(involved), np.int64), Place(Level.WITNESS, finding)
        self.select(Selection(self.selection.part, tasks=tasks, finding=finding, place=place), reveal=reveal)

    def select_part(self, part: int) -> None:
        if part != self.selection.part:
            self.select(Selection(part))

    def clear_selection(self) -> None:
        self.select(Selection(self.selection.part))

    def look_at(self, place: Place) -> None:
        """Move the graph pane, and keep the selection."""
        self.select(replace(self.selection, place=place), reveal=False)

    @property
    def can_go(self) -> tuple[bool, bool]:
        """Back, and forward."""
        return bool(self._past), bool(self._future)

    def back(self) -> None:
        if self._past:
            self._future.append(self.selection)
            self._show(self._past.pop(), reveal=True)

    def forward(self) -> None:
        if self._future:
            self._past.append(self.selection)
            self._show(self._future.pop(), reveal=True)

    def set_time_range(self, time_range: TimeRange | None) -> None:
        if time_range != self.time_range:
            self.time_range = time_range
            self.scope_changed.emit()

    def set_filter(self, bound: Bound | None, matches: Matches | None) -> None:
        self.bound_filter, self.matches = bound, matches
        bounds = self.current.facts.bounds
        self.passes = None if matches is None else matches.task_mask
        if bound is not None and bounds is not None:
            self.passes = (bounds.bound == bound) & (True if self.passes is None else self.passes)
        self._relight()
        self.scope_changed.emit()

    def set_colour_by(self, colour_by: ColourBy) -> None:
        self.colour_by = colour_by
        self.colourings = [Colouring(part, colour_by) for part in (self.study.parts if self.study else ())]
        self.looks_changed.emit()

    def show_chain(self, shown: bool) -> None:
        chain = self.current.facts.chain
        self.shows_chain = shown and chain is not None
        if shown and chain:
            self.select_tasks(chain.tasks, "The critical chain", Place(Level.CHAIN))
        elif self.selection.place.level is Level.CHAIN:
            self.clear_selection()
        self._relight()
        self.looks_changed.emit()

    def _show(self, selection: Selection, reveal: bool) -> None:
        other_part, self.selection = selection.part != self.selection.part, selection
        if other_part:
            self.shows_chain &= self.current.facts.chain is not None
            self._forget_filter()
            for signal in (self.part_changed, self.looks_changed, self.scope_changed):
                signal.emit()
        self._relight()
        self.selection_changed.emit()
        if reveal:
            self.reveal_wanted.emit()

    def _forget_filter(self) -> None:
        self.bound_filter = self.matches = self.passes = self.lit = None

    def _relight(self) -> None:
        if len(self.selection.tasks):
            self.lit = mask_of(self.selection.tasks, len(self.current.part.tasks))
        else:
            self.lit = self.current.on_chain if self.shows_chain else self.passes
