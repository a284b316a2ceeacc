"""The timeline pane: the lanes, and what the menus do to them."""

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QInputDialog, QScrollBar, QStackedWidget, QWidget

from viewer.core.analysis.scope import TimeRange
from viewer.core.export.writer import write_bytes
from viewer.core.messages import _
from viewer.core.pages.notes import no_timings_page
from viewer.core.views.view_position import LaneChoices
from viewer.core.workspace.marks import Mark
from viewer.ui.controllers.moves import selected_time
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.buffer_canvas import BufferCanvas
from viewer.ui.timeline.canvas import TimelineCanvas
from viewer.ui.timeline.frame import RULER_PX
from viewer.ui.timeline.header import TimelineHeader
from viewer.ui.timeline.overview import OverviewStrip
from viewer.ui.timeline.pinned_tracks import PinnedTracks
from viewer.ui.timeline.rows import COMPACT_TRACK_PX, THINNEST_TRACK_PX, TRACK_PX, height_of_track
from viewer.ui.widgets.controls import column, row
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.saving import png_bytes

_MOST_UNCOVERED = 32
_LEAST_SHOWN_PX, _FOR_THE_HOST_PX, _LEAST_WANTED_PX = 120, 220, 200
_LEAST_FOR_TRACKS_PX = 170
"""A lower pane has room for the lanes only."""


class TimelinePane(QStackedWidget):
    rows_added = Signal()
    """Another part or track has come, so it may want more height."""

    def __init__(self, state: ViewState, thinnest_track_px: int = THINNEST_TRACK_PX) -> None:
        super().__init__()
        self.state, self._thinnest_track_px = state, thinnest_track_px
        self._fits_cores = True
        """Until the user chooses the lanes' height."""
        self._is_as_restored = False
        """Until the selection next changes, it may be out of sight, as the user left it."""
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.canvas = TimelineCanvas(state, self.scroll_bar)
        self.header, self.overview = TimelineHeader(state), OverviewStrip(state)
        self.canvas.setLayout(column(self.overview, None))
        self.scroll_bar.setAccessibleName(_("Scroll the lanes"))
        self.scroll_bar.setStyleSheet("QScrollBar::handle:disabled { background: transparent; }")
        self._pinned_tracks = PinnedTracks(state, self)
        self._lanes, self._nothing = QWidget(), PageView(_("Timeline"))
        self.buffers = BufferCanvas(state, self.canvas)
        self._canvases = column(self.canvas, self.buffers, grow=self.canvas)
        layout = row(self._canvases, self.scroll_bar, margin=0)
        layout.setSpacing(0)
        self._lanes.setLayout(layout)
        self._nothing.setMinimumHeight(60)
        self.addWidget(self._nothing)
        self.addWidget(self._lanes)

        self.canvas.mark_text_wanted.connect(self._ask_for_text)
        self.canvas.selected_elsewhere.connect(self._scroll_to_selection)
        self._nothing.followed.connect(state.link_followed)
        self._pinned_tracks.changed.connect(self._fit_rows)
        state.emptied.connect(self._forget)
        state.shown_parts_changed.connect(self._load)
        state.part_changed.connect(self._choose_page)
        self._pinned_tracks.changed.connect(self.rows_added)
        state.part_chosen.connect(self._reveal_part)
        state.selection_changed.connect(self._leave_restored_view)
        state.reveal_wanted.connect(self._reveal)
        state.looks_changed.connect(self._explain_emptiness)
        state.viewport.changed.connect(self.canvas.update_times)
        for signal in (state.selection_changed, state.scope_changed, state.looks_changed, self.scroll_bar.valueChanged):
            signal.connect(self._repaint)

    @property
    def has_lanes(self) -> bool:
        return any(self.canvas.rows.part_of(group) == self.state.current_place for group in self.canvas.rows.groups)

    def keep_selection_in_view(self) -> None:
        """Keep the selection in view once the panes have taken their new sizes."""
        QTimer.singleShot(0, self, self._scroll_to_selection)

    @property
    def wanted_height_px(self) -> int:
        """The height for the lanes with tasks, and a few of the host's."""
        if not self.has_lanes:
            return 0
        if self.buffers.uses:
            return self._pipes_px + self.buffers.wanted_height_px
        rows = self.canvas.rows
        work_px = rows.work_height_px + (TRACK_PX - rows.core_px) * rows.core_track_count
        all_px = work_px - rows.work_height_px + rows.pinned.height_px + rows.scrolling.height_px
        left_out_px = sum(map(height_of_track, self._pinned_tracks.tracks)) - rows.intervals_height_px
        work_px, all_px = work_px + left_out_px, all_px + left_out_px
        lanes_px = max(_LEAST_WANTED_PX, work_px, min(all_px, work_px + _FOR_THE_HOST_PX))
        return RULER_PX + lanes_px + 8

    def toggle_compact(self) -> None:
        rows, self._fits_cores = self.canvas.rows, False
        track_px = COMPACT_TRACK_PX if rows.core_px == TRACK_PX else TRACK_PX
        rows.set_heights(track_px, track_px)
        self.canvas.fit_scroll_bar()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_rows()

    def _fit_rows(self) -> None:
        state, rows = self.state, self.canvas.rows
        if not state.is_open:
            return
        has_room = self.height() >= _LEAST_FOR_TRACKS_PX
        tracks = self._pinned_tracks.tracks if has_room else []
        while sum(map(height_of_track, tracks)) > self.height() // 2:  # which is all that pinned rows may take
            tracks.pop()
        rows.show_intervals(state.current.key, tracks)
        if self._fits_cores:
            rows.fit_cores(self.height() - RULER_PX, self._thinnest_track_px)
        self._fit_buffers()
        self.canvas.fit_scroll_bar()

    @property
    def _pipes_px(self) -> int:
        return RULER_PX + self.canvas.rows.pinned.height_px + self.canvas.rows.scrolling.height_px + 4

    def _fit_buffers(self) -> None:
        """Inside a kernel they get the height that the pipes leave. Where that is too little, the pipes scroll."""
        buffers_px = max(self.height() - self._pipes_px, min(self.buffers.least_height_px, self.height() // 2))
        self.buffers.setVisible(bool(self.buffers.uses))
        self._canvases.setStretchFactor(self.canvas, max(1, self.height() - buffers_px))
        self._canvases.setStretchFactor(self.buffers, buffers_px)

    def set_all_collapsed(self, collapsed: bool) -> None:
        rows = self.canvas.rows
        rows.collapsed = {group.key for group in rows.groups} if collapsed else set()
        self._restack()

    def show_hidden_lanes(self) -> None:
        self.canvas.rows.hidden.clear()
        self._restack()

    def pin_selected_lane(self) -> None:
        self._toggle_selected_lane(self.canvas.rows.pinned_keys)

    def hide_selected_lane(self) -> None:
        self._toggle_selected_lane(self.canvas.rows.hidden)

    def toggle_mark(self) -> None:
        viewport = self.state.viewport
        if stretch := self._stretch_to_mark():
            if mark := viewport.mark_on(stretch):
                viewport.remove_marks([mark])
            else:
                viewport.put_mark(Mark(stretch))
            self.state.set_time_range(None)

    def mark_with_text(self) -> None:
        if stretch := self._stretch_to_mark():
            self._ask_for_text(self.state.viewport.mark_on(stretch) or Mark(stretch))

    def _stretch_to_mark(self) -> TimeRange | None:
        """The range, else the selection, else the time under the pointer."""
        time_ns = self.canvas.pointer_time_ns
        stretch = self.state.time_range or selected_time(self.state)
        if stretch is None and time_ns is None:
            self.state.runner.announced.emit(_("Select a slice or drag over a range first."))
        return stretch or (None if time_ns is None else (time_ns, time_ns))

    def _ask_for_text(self, mark: Mark) -> None:
        label = _("What happens here? The text is kept with the view, and is listed in a report.")
        text, accepted = QInputDialog.getText(self, _("Mark"), label, text=mark.text)
        if accepted and self.state.is_open:
            self.state.viewport.put_mark(Mark(mark.stretch, text.strip()), instead_of=mark)
            self.state.set_time_range(None)

    def lane_choices(self) -> LaneChoices:
        rows, top_px = self.canvas.rows, self.scroll_bar.value()
        keys = [shown.analysed.key for shown in self.state.shown_parts]
        collapsed = {part: {key for key in rows.collapsed if key[:2] == part} for part in keys}
        lanes = LaneChoices(set(rows.pinned_keys), set(rows.hidden), collapsed)
        for place in rows.scrolling.between(top_px, top_px):
            lanes.top, lanes.top_cut_px = rows.scrolling.rows[place].key, top_px - rows.scrolling.tops_px[place]
        return lanes

    def restore(self, lanes: LaneChoices) -> None:
        rows = self.canvas.rows
        rows.pinned_keys, rows.hidden = set(lanes.pinned), set(lanes.hidden)
        rows.collapsed = {key for key in rows.collapsed if key[:2] not in lanes.collapsed}
        rows.collapsed.update(*lanes.collapsed.values())
        self.state.pinned_parts = rows.pinned_parts
        self._restack()
        self.scroll_as_left(lanes)

    def scroll_as_left(self, lanes: LaneChoices) -> None:
        rows = self.canvas.rows
        tops_px = zip(rows.scrolling.rows, rows.scrolling.tops_px, strict=False)
        self.scroll_bar.setValue(next((px + lanes.top_cut_px for row, px in tops_px if row.key == lanes.top), 0))
        self._is_as_restored = True

    def _leave_restored_view(self) -> None:
        self._is_as_restored = False

    def save_picture(self) -> None:
        image = self._lanes.grab().toImage()
        self.state.saver.save(
            self, "timeline", {".png": "PNG"}, lambda path, inputs: write_bytes(path, png_bytes(image), inputs)
        )

    def _toggle_selected_lane(self, keys: set[tuple[str, ...]]) -> None:
        selection = self.state.selection
        if selection.slice is not None:
            lane = self.canvas.rows.row_of(
                self.state.current_place, int(self.state.current.part.slices.lane[selection.slice])
            )
            if lane.lane is not None:
                self.canvas.toggle(keys, lane)

    def _repaint(self) -> None:
        self.canvas.update()

    def _restack(self) -> None:
        self.canvas.rows.restack()
        self.canvas.fit_scroll_bar()

    def _forget(self) -> None:
        self.canvas.rows.forget()
        self._fits_cores = True
        self.state.pinned_parts = set()
        self.scroll_bar.setValue(0)

    def _load(self) -> None:
        self.canvas.rows.load(self.state.shown_parts)
        self._fit_rows()

    def _choose_page(self) -> None:
        self.setCurrentWidget(self._lanes if self.has_lanes else self._nothing)

    def _reveal_part(self) -> None:
        """Scroll to its first heading, unless its lanes are in view already."""
        if any(track.group is not None for track in self._pinned_tracks.tracks):  # its lanes belong under them
            self.canvas.rows.put_first(self.state.current.key)
        rows, frame = self.canvas.rows, self.canvas.frame()
        headers = [group for group in rows.groups if self.canvas.rows.part_of(group) == self.state.current_place]
        if headers and not frame.scrolling_top_px <= frame.top_of(headers[0]) <= frame.height_px - _LEAST_SHOWN_PX:
            self.scroll_bar.setValue(rows.scrolling.tops_px[rows.scrolling.place_of[headers[0]]])
        self.keep_selection_in_view()

    def _explain_emptiness(self) -> None:
        self._nothing.show_page(no_timings_page(self.state.current))

    def _reveal(self) -> None:
        state, selection = self.state, self.state.selection
        stretch = selected_time(state)
        if stretch is None:
            return
        if selection.finding is not None:
            margin_ns = stretch[1] - stretch[0]
            state.viewport.show(stretch[0] - margin_ns, stretch[1] + margin_ns)
        else:
            state.viewport.bring_into_view(*stretch)
        self._scroll_to_selection()

    def _scroll_to_selection(self) -> None:
        state, rows = self.state, self.canvas.rows
        if not state.is_open or self._is_as_restored:
            return
        selection, part, place = state.selection, state.current.part, state.current_place
        if len(selection.groups):  # their tracks are pinned
            return
        firsts = part.tasks.first_slice[selection.tasks[part.tasks.is_work[selection.tasks]][:_MOST_UNCOVERED]]
        shown = firsts.tolist() if selection.slice is None else [selection.slice]
        for row_number in shown:
            rows.uncover(place, int(part.slices.lane[row_number]), int(part.slices.depth[row_number]))
        self.canvas.fit_scroll_bar()
        lanes = {number: rows.row_of(place, int(part.slices.lane[number])) for number in shown}
        scrolling = [number for number, lane in lanes.items() if lane in rows.scrolling.place_of]
        self._scroll_to([self.canvas.frame().rect_of(place, number).top() for number in scrolling])

    def _scroll_to(self, tops_px: list[float]) -> None:
        """Show them all if they fit, and otherwise as many as do."""
        frame = self.canvas.frame()
        low, high = frame.scrolling_top_px, frame.height_px - TRACK_PX
        tops = np.sort(tops_px)
        if len(tops) and not (low <= tops[0] and tops[-1] <= high):
            fitting = np.searchsorted(tops, tops + (high - low), "right") - np.arange(len(tops))
            first = int(fitting.argmax())
            middle = (tops[first] + tops[first + fitting[first] - 1]) / 2
            self.scroll_bar.setValue(round(self.scroll_bar.value() + middle - (low + high) / 2))
