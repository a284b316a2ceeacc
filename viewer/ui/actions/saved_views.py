"""Saves, remembers and restores where the user is."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSize, QTimer

from viewer.core.errors import NpuscopeError, explained
from viewer.core.export.writer import Inputs
from viewer.core.messages import _
from viewer.core.model.notes import Note, NoteKind
from viewer.core.views.capturing import ViewCapture, open_sources_of
from viewer.core.views.format import SUFFIX, ColourName, TabName, write_view
from viewer.core.views.mark_list import MarkList
from viewer.core.views.remembering import remember
from viewer.core.views.restoring import Restored
from viewer.core.views.sending import place_in
from viewer.core.views.view_position import ViewPosition
from viewer.ui.controllers.opener import Opener
from viewer.ui.state.colouring import ColourBy
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.marker import Marker
from viewer.ui.workbench import dialogs
from viewer.ui.workbench.bar import WorkbenchTab
from viewer.ui.workbench.workbench import Workbench

_TABS: dict[TabName, WorkbenchTab] = {
    "trace": WorkbenchTab.TRACE,
    "sweep": WorkbenchTab.SWEEP,
    "comparison": WorkbenchTab.COMPARISON,
    "cluster": WorkbenchTab.CLUSTER,
    "advice": WorkbenchTab.ADVICE,
    "what_if": WorkbenchTab.WHAT_IF,
    "roofline": WorkbenchTab.ROOFLINE,
}
_COLOURS: dict[ColourName, ColourBy] = {
    "name": ColourBy.NAME,
    "kind": ColourBy.KIND,
    "bound": ColourBy.BOUND,
    "duration": ColourBy.DURATION,
    "slack": ColourBy.SLACK,
    "family": ColourBy.FAMILY,
}


class Views(QObject):
    def __init__(self, state: ViewState, opener: Opener, workbench: Workbench) -> None:
        super().__init__(state)
        self._state, self._opener, self._workbench = state, opener, workbench
        self._timeline, self._what_if = workbench.trace_view.timeline, workbench.what_if_view
        self._graph, self._search = workbench.trace_view.graph, workbench.bar.search
        self._marker = Marker(state, opener.views_folder)
        self._in_run = ViewPosition()
        """Where the user was when they last went inside a kernel."""
        state.going_inside.connect(self._note_place_in_run)
        state.level_changed.connect(self._return_to_run)
        state.emptied.connect(self._forget_place_in_run)
        opener.leaving.connect(self.remember)
        opener.restored.connect(self._stand_at)
        opener.resumed.connect(self._resume)

    def capture(self) -> ViewCapture:
        workspace = self._state.workspace
        return ViewCapture(workspace, self._view_position(), open_sources_of(workspace))

    def save(self) -> None:
        write = partial(_write, self.capture(), self._state.saver.includes_private)
        self._state.saver.save(self._workbench, "view", {SUFFIX: _("Saved view")}, write)

    def list_marks(self) -> None:
        if store := self._marker.store:
            show = partial(dialogs.show_page, self._workbench, _("Stored marks"), size=QSize(640, 480))
            self._state.runner.start(MarkList, lambda: MarkList(store).page(), show)

    def remember(self) -> None:
        if self._opener.views_folder and self._state.is_open:
            try:
                remember(self._state.workspace, self._view_position(), self._opener.views_folder)
            except (NpuscopeError, OSError) as error:
                message = _("This view could not be remembered: {cause}").format(cause=_(explained(error)))
                self._state.runner.announced.emit(message)

    def _note_place_in_run(self) -> None:
        self._in_run = self._position_in_part()
        self._search.edit.clear()  # it was for the run's tasks, and would dim every operation

    def _forget_place_in_run(self) -> None:
        self._in_run = ViewPosition()

    def _return_to_run(self) -> None:
        """The state has put back what it holds itself."""
        if not self._state.kernel:
            here, self._in_run = self._in_run, ViewPosition()
            if here.current is self._state.current:
                self._restore_panes(here)
                self._turn_as_left(here)

    def _view_position(self) -> ViewPosition:
        here = self._position_in_part()
        return replace(self._in_run, question=here.question, tab=here.tab, inside=here) if self._state.kernel else here

    def _position_in_part(self) -> ViewPosition:
        state, viewport = self._state, self._state.viewport
        here = ViewPosition(question=self._workbench.comparison_view.state.question)
        here.tab = next((name for name, tab in _TABS.items() if tab is self._workbench.tab), here.tab)  # no query
        here.what_ifs, here.what_if_ranks = self._what_if.what_ifs(), self._what_if.what_if_ranks()
        if state.is_open:
            shown = state.shown
            here.current, here.selection, here.shows_chain = state.current, state.selection, state.shows_chain
            here.within = state.within
            here.in_view_ns = None if viewport.is_at_home else shown.on_clock((viewport.begin_ns, viewport.end_ns))
            here.time_range_ns = shown.on_clock(state.time_range)
            here.marks = [mark.shifted(shown.origin_ns) for mark in viewport.marks]
            here.lanes = self._timeline.lane_choices()
            here.graph = self._graph.choices()
            here.search, here.search_is_regex = self._search.edit.text(), self._search.regex.isChecked()
            here.metrics_tab = self._workbench.trace_view.metrics_tab
            here.colour_by = next((name for name, by in _COLOURS.items() if by is state.colours.chosen), None)
        return here

    def _stand_at(self, restored: Restored) -> None:
        state, here = self._state, restored.view_position
        if here is None:
            return
        if here.current:
            self._stand_in_part(here)
            self._marker.show_from_view(mark.shifted(-state.shown.origin_ns) for mark in here.marks)
        self._what_if.restore(here.what_ifs, here.what_if_ranks)
        if restored.opened.runs:
            self._restore_panes(here)
            if here.colour_by:
                state.set_colour_by(_COLOURS[here.colour_by])
        if here.inside:
            self._stand_in_part(here.inside)
            self._graph.restore(here.inside.graph)
            self._in_run = replace(self._in_run, metrics_tab=here.metrics_tab, lanes=here.lanes)
        if here.question:
            self._workbench.compare(here.question)
        self._workbench.turn(_TABS[here.tab])
        self._turn_as_left(here.inside or here)

    def _resume(self, here: ViewPosition) -> None:
        """Go on from where the user was in the preview. The lanes of other parts stay as they are."""
        others = self._timeline.lane_choices()
        lanes = replace(here.lanes, pinned=others.pinned | here.lanes.pinned, hidden=others.hidden | here.lanes.hidden)
        self._stand_in_part(here)
        self._workbench.turn(WorkbenchTab.TRACE)
        self._timeline.canvas.setFocus()
        self._timeline.restore(lanes)
        self._turn_as_left(here)
        QTimer.singleShot(0, self._timeline, partial(self._timeline.scroll_as_left, lanes))  # once it has its size

    def _stand_in_part(self, here: ViewPosition) -> None:
        state = self._state
        assert here.current is not None
        if here.within:
            state.stand_on(here.current, here.within, reveal=False, remember=False)
        state.stand_on(here.current, here.selection, reveal=False)
        if here.shows_chain:
            state.show_chain(True)
            state.select(here.selection or state.selection, reveal=False)
        state.set_time_range(state.shown.on_axis(here.time_range_ns))
        if in_view_ns := state.shown.on_axis(here.in_view_ns):
            state.viewport.show(*in_view_ns)

    def _restore_panes(self, here: ViewPosition) -> None:
        self._timeline.restore(here.lanes)
        self._graph.restore(here.graph)
        self._search.regex.setChecked(here.search_is_regex)
        self._search.edit.setText(here.search)

    def _turn_as_left(self, here: ViewPosition) -> None:
        view = self._workbench.trace_view
        QTimer.singleShot(0, view, partial(view.turn_as_left, here.metrics_tab))  # once the panes are fitted


def _write(capture: ViewCapture, include_private: bool, path: Path, inputs: Inputs) -> list[Note]:
    view = capture.with_digests()
    place_in(path.resolve().parent, view, include_private=include_private)
    write_view(path, view, inputs)
    return [Note(NoteKind.SKIPPED, str(path), what) for what in capture.left_out]
