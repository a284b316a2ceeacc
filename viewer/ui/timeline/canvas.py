"""The timeline's picture, and what the mouse and the arrow keys do to it."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QRegion,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QScrollBar, QToolTip, QWidget

from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.timeline.activity import gap_around
from viewer.core.messages import _
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.outline import Row, RowKey
from viewer.core.workspace.selection import Selection
from viewer.ui.controllers.following import follow_selected_wait
from viewer.ui.controllers.moves import go_in, way_inside, zoom_to_groups
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.axis import Axis
from viewer.ui.timeline.frame import NAMES_PX, RULER_PX, Frame
from viewer.ui.timeline.hints import description_of, hint_at
from viewer.ui.timeline.keys import ROW_STEPS, TIME_STEPS, RowCursor
from viewer.ui.timeline.lanes import LanePainter
from viewer.ui.timeline.overlays import (
    SelectionPainter,
    mark_at,
    paint_batch_starts,
    paint_kernel_ruler,
    paint_ruler,
    paint_stretch,
)
from viewer.ui.timeline.rows import TRACK_PX, TimelineRows
from viewer.ui.timeline.wait_arrows import WaitArrows
from viewer.ui.widgets.page_view import tooltip

_ZOOM_PER_NOTCH = 1.35
_PANNING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


@dataclass
class _Drag:
    start: QPointF
    axis: Axis
    scroll_px: int
    pans: bool
    has_moved: bool = False
    stretch: TimeRange | None = None


class TimelineCanvas(QWidget):
    mark_text_wanted = Signal(object)  # the Mark
    selected_elsewhere = Signal()
    """A slice was selected through a pinned track, and its lane may be out of sight."""

    def __init__(self, state: ViewState, scroll_bar: QScrollBar) -> None:
        super().__init__()
        self.rows = TimelineRows()
        self.label_of: Callable[[str], str] = str
        self._state, self._scroll_bar = state, scroll_bar
        self._drag: _Drag | None = None
        self._pointer_x: float | None = None
        self.kernel_actions: list[QAction] = []
        """What the context menu of a profile's kernel offers. They act on the selection."""
        self.leads_inside = False
        """Whether a double-click or Enter on a task goes into its kernel."""
        self.row_cursor = RowCursor(self.rows)
        self.wait_arrows = WaitArrows(state, self)
        self.wait_arrows.changed.connect(self.update_times)
        self.setAccessibleName(_("Timeline"))
        self.setAccessibleDescription(_("The arrow keys go through rows and slices. Space folds a row."))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(NAMES_PX + 100, RULER_PX + 30)

    def frame(self) -> Frame:
        viewport, shown_parts = self._state.viewport, self._state.shown_parts
        axis = Axis(viewport.begin_ns, viewport.end_ns, NAMES_PX, self.width() - NAMES_PX)
        return Frame(
            shown_parts,
            self.rows,
            axis,
            self.height(),
            self._scroll_bar.value(),
            self.devicePixelRatioF(),
            self.label_of,
        )

    @property
    def pointer_time_ns(self) -> int | None:
        return None if self._pointer_x is None else self.frame().axis.time_at(self._pointer_x)

    @property
    def is_dragged(self) -> bool:
        return self._drag is not None

    def zoom(self, factor: float) -> None:
        """About the pointer if it is over the lanes, else about the selection if in view, else the middle."""
        frame, x, selection = self.frame(), self._pointer_x, self._state.selection
        if x is None and selection.slice is not None:
            x = frame.rect_of(self._state.current_place, selection.slice).center().x()
        anchor = 0.5 if x is None else (x - NAMES_PX) / frame.axis.width_px
        self._state.viewport.zoom(factor, anchor if 0 <= anchor <= 1 else 0.5)

    def fit_scroll_bar(self) -> None:
        if self._state.is_open:
            room_px = self.height() - self.frame().scrolling_top_px
            self._scroll_bar.setRange(0, max(0, self.rows.scrolling.height_px - room_px))
            self._scroll_bar.setEnabled(self._scroll_bar.maximum() > 0)
            self._scroll_bar.setPageStep(room_px)
            self._scroll_bar.setSingleStep(TRACK_PX)
        self.update()

    def update_times(self) -> None:
        """Repaint all but the lanes' names, which panning and zooming leave as they are."""
        self.update(QRegion(self.rect()) - QRegion(self._names_rect()))

    def _names_rect(self) -> QRect:
        return QRect(0, RULER_PX, NAMES_PX, self.height())

    def toggle(self, keys: set[RowKey], row: Row) -> None:
        self.rows.toggle(keys, row)
        self._state.pinned_parts = self.rows.pinned_parts
        self.fit_scroll_bar()

    def paintEvent(self, event: QPaintEvent) -> None:
        state = self._state
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            if not state.is_open:
                return
            frame = self.frame()
            if state.kernel:
                paint_kernel_ruler(painter, frame, state.kernel.inside)
            else:
                paint_ruler(painter, frame, self.label_of(state.workspace.alignment.zero_in_words(state.current)))
            lanes = LanePainter(painter, frame, state)
            with_names = event.region().intersects(self._names_rect())
            lanes.paint(True, with_names)
            lanes.paint(False, with_names)
            paint_batch_starts(painter, frame, state.current_place)
            for mark in state.viewport.marks:
                paint_stretch(painter, frame, mark, theme().good)
            if stretch := (self._drag and self._drag.stretch) or state.time_range:
                paint_stretch(painter, frame, Mark(stretch), theme().accent)
            self.wait_arrows.paint(painter, frame)
            SelectionPainter(painter, frame, state).paint()
            if self.hasFocus() and (row := self.row_cursor.row):
                painter.setPen(QColor(theme().accent))
                painter.drawRect(frame.gutter_rect(row).adjusted(2, 0, -3, -1))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self._state.is_open:
            mark = self._mark_at(QPointF(event.pos()))
            hint = mark.title if mark else hint_at(self.frame(), QPointF(event.pos()), self.leads_inside)
            QToolTip.showText(event.globalPos(), tooltip(hint) if hint else "", self)
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self._goes_in(event):
            event.accept()
            return True
        if event.type() == QEvent.Type.Resize:
            self.fit_scroll_bar()
        elif event.type() == QEvent.Type.Leave:
            self._pointer_x = None
        elif event.type() == QEvent.Type.Hide:  # the button's release will go elsewhere
            self._drag = None
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row = Qt.Key(event.key()), self.row_cursor.row
        if key in ROW_STEPS and (row := self.row_cursor.step_row(key)):
            self._scroll_into_view(row)
            self.setAccessibleDescription(description_of(self.frame(), row))
        elif key in TIME_STEPS and row:
            if (found := self.row_cursor.step_time(self.frame(), row, TIME_STEPS[key])) is not None:
                self._select_on(row, found)
        elif self._goes_in(event) and _is_of_waits(row):
            follow_selected_wait(self._state)
        elif self._goes_in(event):
            go_in(self._state)
        elif key == Qt.Key.Key_Space and row:
            self._press_title(row)
        else:
            event.ignore()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, along = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            anchor = (event.position().x() - NAMES_PX) / (self.width() - NAMES_PX)
            if along:
                self._state.viewport.zoom(_ZOOM_PER_NOTCH**along, max(0, anchor))
        elif abs(across) > abs(along) or (along and event.modifiers() & Qt.KeyboardModifier.ShiftModifier):
            self._state.viewport.pan(-0.1 * (across or along))
        else:
            self._scroll_bar.setValue(self._scroll_bar.value() - round(along * 54))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.row_cursor.row:
            self.row_cursor.leave()
            self.update()
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            pans = event.button() == Qt.MouseButton.MiddleButton or bool(event.modifiers() & _PANNING)
            self._drag = _Drag(event.position(), self.frame().axis, self._scroll_bar.value(), pans)
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer_x = event.position().x() if event.position().x() >= NAMES_PX else None
        drag = self._drag
        if drag is None:
            return
        moved = event.position() - drag.start
        drag.has_moved |= moved.manhattanLength() >= QApplication.startDragDistance()
        if drag.has_moved and drag.pans:
            shift_ns = round(moved.x() * drag.axis.ns_per_px)
            self._state.viewport.show(drag.axis.begin_ns - shift_ns, drag.axis.end_ns - shift_ns, gesture=True)
            self._scroll_bar.setValue(drag.scroll_px - round(moved.y()))
        elif drag.has_moved:
            begin_ns, end_ns = sorted(drag.axis.time_at(point.x()) for point in (drag.start, event.position()))
            drag.stretch = (begin_ns, end_ns) if begin_ns < end_ns else None
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if drag and drag.stretch:
            self._state.set_time_range(drag.stretch)
        elif drag and not drag.has_moved and not drag.pans:
            self._click(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if mark := self._mark_at(event.position()):
            self.mark_text_wanted.emit(mark)
        elif self._is_on_a_group(event.position()) and len(self._state.selection.groups):
            zoom_to_groups(self._state)
        elif hit := self.frame().slice_at(event.position()):
            shown, row = self._state.shown_parts[hit[0]], hit[1]
            slices, origin_ns = shown.analysed.part.slices, shown.origin_ns
            if self._state.selection.slice == row and self._can_go_inside:
                go_in(self._state)
            else:
                self._state.viewport.frame(int(slices.start_ns[row]) - origin_ns, int(slices.end_ns[row]) - origin_ns)
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        mark, row = self._mark_at(QPointF(event.pos())), self.frame().row_at(event.pos().y())
        place = event.globalPos()
        is_from_keys = event.reason() == QContextMenuEvent.Reason.Keyboard
        if is_from_keys and self.row_cursor.row:
            mark, row = None, self.row_cursor.row
            place = self.mapToGlobal(self.frame().gutter_rect(row).center())
        if row and not is_from_keys:
            self._select_kernel_at(row, QPointF(event.pos()))
        menu, rows = QMenu(self), self.rows
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if mark:
            menu.addAction(_("Edit the Text…"), lambda: self.mark_text_wanted.emit(mark))
            menu.addAction(_("Remove the Mark"), lambda: self._state.viewport.remove_marks([mark]))
        elif row and (row.lane is not None or row.counter):
            pin = _("Unpin Lane") if row.key in rows.pinned_keys else _("Pin Lane")
            menu.addAction(pin, lambda: self.toggle(rows.pinned_keys, row))
            menu.addAction(_("Hide Lane"), lambda: self.toggle(rows.hidden, row))
        if not mark and (offered := [action for action in self.kernel_actions if action.isEnabled()]):
            menu.addSeparator()
            menu.addActions(offered)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(place)

    def _select_kernel_at(self, row: Row, point: QPointF) -> None:
        hit, part = self.frame().slice_at(point), self.frame().owner_of(row).analysed.part
        if hit and self.kernel_actions and part.kernels and part.slices.task[hit[1]] >= 0:
            self._select_on(row, hit[1])

    def _is_on_a_group(self, point: QPointF) -> bool:
        row = self.frame().row_at(point.y())
        is_of_groups = row is not None and row.intervals is not None and row.intervals.group is not None
        return row is not None and is_of_groups and self.frame().interval_at(row, point.x()) is not None

    @property
    def _can_go_inside(self) -> bool:
        return self.leads_inside and self._state.is_open and way_inside(self._state) is not None

    def _goes_in(self, event: QKeyEvent) -> bool:
        """Enter does, from a group or a wait; and from a task with a kernel, unless a search has matches."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        is_plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        is_on_a_kernel = self._can_go_inside and self._state.filter.matches is None
        is_on_a_wait = _is_of_waits(self.row_cursor.row)
        return is_enter and is_plain and (len(self._state.selection.groups) > 0 or is_on_a_kernel or is_on_a_wait)

    def _mark_at(self, point: QPointF) -> Mark | None:
        return mark_at(self.frame(), self._state.viewport.marks, point)

    def _click(self, point: QPointF) -> None:
        frame, state = self.frame(), self._state
        row, x_px = frame.row_at(point.y()), point.x()
        if row and x_px < NAMES_PX:
            self._press_title(self.rows.heading_beside(row) or row)
        elif row and (row.folds or (row.is_heading and row not in self.rows.beside)):
            self._press_title(row)
        elif row and (interval := frame.interval_at(row, x_px)) is not None:
            self._select_on(row, interval)
            if _is_of_waits(row):
                follow_selected_wait(state)
        elif row and (hit := frame.slice_at(point)):
            self._select_on(row, hit[1])
        elif row and (
            after := gap_around(frame.owner_of(row).analysed.part, row.tracks, frame.clock_of(row).axis.time_at(x_px))
        ):
            self._select_on(row, *after)
        else:
            state.set_time_range(None)
            if point.y() >= RULER_PX:
                state.clear_selection()

    def _press_title(self, row: Row) -> None:
        if row.intervals is not None and row.intervals.is_path:
            self._state.show_chain(not self._state.shows_chain)
        elif row.can_collapse:
            self.toggle(self.rows.collapsed, row)

    def _select_on(self, row: Row, found: int, gap: TimeRange | None = None) -> None:
        """Select a slice of a lane, or what an interval of a track stands for."""
        analysed, track = self._state.shown_parts[self.rows.part_of(row)].analysed, row.intervals
        if track is not None and track.group is not None:
            self._state.select(Selection.of_groups(analysed.analyses, track.group[found : found + 1]), reveal=False)
            return
        if track is not None:
            gap = (int(track.start_ns[found]), int(track.end_ns[found])) if track.are_gaps else None
            found = int(track.slice[found])
        self._state.stand_on(analysed, Selection.of_slice(analysed.part, found, gap), reveal=False)
        if track is not None:
            self.selected_elsewhere.emit()

    def _scroll_into_view(self, row: Row) -> None:
        if row in self.rows.scrolling.place_of:
            frame = self.frame()
            top_px = frame.top_of(row)
            by_px = min(top_px - frame.scrolling_top_px, max(0, top_px + 2 * TRACK_PX - frame.height_px))
            self._scroll_bar.setValue(self._scroll_bar.value() + by_px)


def _is_of_waits(row: Row | None) -> bool:
    return row is not None and row.intervals is not None and row.intervals.are_peer_waits
