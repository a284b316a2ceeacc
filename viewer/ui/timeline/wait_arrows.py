"""Arrows between the members of a collective, from the last to arrive to those that waited."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRect, QRectF, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from viewer.core.model.arrays import Floats, Ints
from viewer.core.workspace.shown_waits import ShownWaits, shown_waits
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import RULER_PX, Frame
from viewer.ui.widgets.arrows import draw_straight_arrows

_MOST_COLLECTIVES, _LEAST_WAIT_PX, _APART_PX = 5, 6, 24
_DOT_PX = 2.5


class WaitArrows(QObject):
    """They are drawn for the selected collective, and for the few with the longest waits in view."""

    changed = Signal()

    def __init__(self, state: ViewState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._waits: ShownWaits | None = None
        for signal in (state.shown_parts_changed, state.cluster_changed, state.emptied):
            signal.connect(self._find)

    def selected(self, frame: Frame) -> Floats:
        """A row for each arrow: the x and y of its tail, and those of its tip."""
        state, waits = self._state, self._waits
        if waits is None or (task := state.selection.task) is None:
            return np.empty((0, 4))
        return self._ends(frame, waits.of_slice(state.current_place, state.current.part.tasks.first_slice[task]))

    def longest(self, frame: Frame) -> Floats:
        """Likewise, of the waits whose lanes are in sight."""
        axis, waits = frame.axis, self._waits
        ends: list[Floats] = [np.empty((0, 4))]
        if waits is not None:
            in_sight = (row for is_pinned in (True, False) for row, _top, _height in frame.visible(is_pinned))
            lanes = [(frame.rows.part_of(row), row.lane) for row in in_sight if row.lane is not None]
            rows = waits.in_view(lanes, axis.begin_ns, axis.end_ns, _LEAST_WAIT_PX * axis.ns_per_px)
            found = waits.longest(rows, _APART_PX * axis.ns_per_px, _MOST_COLLECTIVES)
            ends += (self._ends(frame, of_one) for of_one in found)
        return np.vstack(ends)

    def paint(self, painter: QPainter, frame: Frame) -> None:
        if self._waits is None:
            return
        painter.save()
        painter.setClipRect(QRect(frame.axis.left_px, RULER_PX, frame.axis.width_px, frame.height_px))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = self.selected(frame)
        faint = translucent(theme().ink, 110 if len(selected) or self._state.highlight else 220)
        for ends, pen in ((self.longest(frame), QPen(faint, 1)), (selected, QPen(QColor(theme().ink), 2))):
            halo = QPen(translucent(theme().base, 190), pen.widthF() + 2)  # or kernels would drown a thin line
            for layer in (halo, pen):
                draw_straight_arrows(painter, ends, layer)
            painter.setBrush(pen.color())
            for x, y in {(x, y) for x, y in ends[:, :2].tolist() if frame.scrolling_top_px != y != frame.height_px}:
                painter.drawEllipse(QPointF(x, y), _DOT_PX, _DOT_PX)
        painter.restore()

    def _ends(self, frame: Frame, rows: Ints) -> Floats:
        """From where the last member's collective begins, to where each other's wait ends."""
        waits, ends = self._waits, np.empty((len(rows), 4))
        assert waits is not None
        for arrow, row in enumerate(rows.tolist()):
            tail = _in_sight(frame, int(waits.late_place[row]), int(waits.late_slice[row]))
            head = _in_sight(frame, int(waits.place[row]), int(waits.slice[row]))
            tip_y = head.top() if tail.top() < head.top() else head.bottom()
            ends[arrow] = tail.left(), tail.center().y(), frame.axis.x(waits.end_ns[row]), tip_y
        return np.delete(ends, ends[:, 1] == ends[:, 3], axis=0)  # both are behind one edge

    def _find(self) -> None:
        state, self._waits = self._state, None
        state.runner.cancel(self)
        if len(state.shown_parts) > 1 and state.workspace.clusters:
            state.runner.start(self, partial(shown_waits, state.shown_parts, {**state.workspace.clusters}), self._take)

    def _take(self, waits: ShownWaits | None) -> None:
        self._waits = waits
        self.changed.emit()


def _in_sight(frame: Frame, place: int, slice_row: int) -> QRectF:
    """A slice's rectangle. One that is scrolled away lies flat on the edge behind which it is."""
    rect = frame.rect_of(place, slice_row)
    if frame.rows.row_of(place, int(frame.part(place).slices.lane[slice_row])) not in frame.rows.pinned.place_of:
        top, bottom = (min(max(y, frame.scrolling_top_px), frame.height_px) for y in (rect.top(), rect.bottom()))
        rect.setCoords(rect.left(), top, rect.right(), bottom)
    return rect
