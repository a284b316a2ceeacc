"""A kernel's on-chip buffers under its pipes, and what the mouse and the arrow keys do to them."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from viewer.core.analysis.pipes.buffers import BufferUse
from viewer.core.messages import _
from viewer.core.model.arrays import Flags, mask_of
from viewer.core.pages.allocations import buffer_hint
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import BufferKey
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.buffer_bands import BufferBand, band_limits
from viewer.ui.timeline.buffer_painter import BufferPainter
from viewer.ui.timeline.canvas import TimelineCanvas
from viewer.ui.timeline.keys import ROW_STEPS, TIME_STEPS
from viewer.ui.widgets.page_view import tooltip

_LEAST_BAND_PX, _WANTED_BAND_PX, _WANTED_PX = 30, 70, 260


class BufferCanvas(QWidget):
    """It has the axis of the pipes' canvas, and leaves dragging and the wheel to that."""

    def __init__(self, state: ViewState, pipes: TimelineCanvas) -> None:
        super().__init__()
        self._state, self._pipes = state, pipes
        self._press: QMouseEvent | None = None
        """Until it turns out to be a click or a drag."""
        self.setAccessibleName(_("On-chip memory"))
        self.setAccessibleDescription(_("Up and down go through the buffers. Left and right go through their tensors."))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.hide()
        for signal in (state.viewport.changed, state.selection_changed, state.scope_changed, state.looks_changed):
            signal.connect(self._repaint)

    @property
    def uses(self) -> list[BufferUse]:
        """Empty unless the user is inside a kernel."""
        return self._state.current.analyses.buffer_uses[0] if self._state.is_open and self._state.kernel else []

    @property
    def least_height_px(self) -> int:
        return _LEAST_BAND_PX * len(self.uses)

    @property
    def wanted_height_px(self) -> int:
        return max(_WANTED_PX, _WANTED_BAND_PX * len(self.uses)) if self.uses else 0

    def bands(self) -> list[BufferBand]:
        uses, kernel = self.uses, self._state.kernel
        if not (uses and kernel and (boxes := kernel.analyses.buffer_map)):
            return []
        axis, allocations = self._pipes.frame().axis, kernel.inside.kernel.allocations
        limits = pairwise(band_limits(uses, allocations, self.height(), _LEAST_BAND_PX))
        return [
            BufferBand(use, allocations, boxes, axis, top, bottom - top)
            for use, (top, bottom) in zip(uses, limits, strict=True)
        ]

    def key_at(self, point: QPointF) -> BufferKey | None:
        """The box under a point, or the buffer that is named there."""
        for band in self.bands():
            if band.top_px <= point.y() < band.top_px + band.height_px:
                row = band.box_at(point)
                return BufferKey(band.use.buffer, row) if row is not None or point.x() < band.axis.left_px else None
        return None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            if not (bands := self.bands()):
                return
            frame, lit = self._pipes.frame(), self._lit(bands[0])
            for tick in frame.ticks_ns:
                painter.fillRect(round(frame.axis.x(tick)), 0, 1, self.height(), QColor(theme().window))
            for band in bands:
                BufferPainter(painter, band, self._state, lit).paint()
            if self._state.time_range:
                left, right = (max(frame.axis.x(time), frame.axis.left_px) for time in self._state.time_range)
                painter.fillRect(QRectF(left, 0, right - left, self.height()), translucent(theme().accent, 26))
            if self.hasFocus():
                item = self._state.selection.item
                band = next((b for b in bands if isinstance(item, BufferKey) and item.buffer == b.use.buffer), bands[0])
                painter.fillRect(8, band.top_px + 4, 2, band.height_px - 8, QColor(theme().accent))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            key = self.key_at(QPointF(event.pos()))
            hint = tooltip(buffer_hint(self._state.current.analyses, key)) if key else ""
            QToolTip.showText(event.globalPos(), hint, self)
            return True
        if event.type() == QEvent.Type.Leave:
            self._pipes.event(event)
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, item, bands = Qt.Key(event.key()), self._state.selection.item, self.bands()
        if not bands or (key not in ROW_STEPS and key not in TIME_STEPS):
            event.ignore()
            return
        buffers, here = [band.use.buffer for band in bands], item if isinstance(item, BufferKey) else None
        place = buffers.index(here.buffer) if here else 0
        if key in ROW_STEPS:
            step = ROW_STEPS[key] if here else 0
            self._select(BufferKey(buffers[min(max(place + step, 0), len(buffers) - 1)]))
            return
        rows: list[int] = bands[place].boxes.drawn[buffers[place]][:: TIME_STEPS[key]].tolist()
        onward = rows[rows.index(here.allocation) + 1 :] if here and here.allocation in rows else rows
        if onward:
            self._select(BufferKey(buffers[place], onward[0]), reveal=True)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._pipes.wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self._press = event.clone()
        else:
            event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        press = self._press
        if press and (event.position() - press.position()).manhattanLength() >= QApplication.startDragDistance():
            self._press = None
            self._pipes.mousePressEvent(press)
        if self.uses:
            self._pipes.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, self._press = self._press, None
        if press is None:
            self._pipes.mouseReleaseEvent(event)
        elif key := self.key_at(event.position()):
            self._select(key)
        elif self.uses:
            self._state.set_time_range(None)
            self._state.clear_selection()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        key = self.key_at(event.position())
        if key and key.allocation is not None:
            boxes = self.bands()[0].boxes
            self._state.viewport.frame(int(boxes.written[key.allocation]), int(boxes.end[key.allocation]))

    def _select(self, key: BufferKey, *, reveal: bool = False) -> None:
        analyses = self._state.current.analyses
        self._state.select(Selection.of_buffer(analyses, key), reveal=reveal)
        self.setAccessibleDescription(buffer_hint(analyses, key))

    def _lit(self, band: BufferBand) -> Flags | None:
        """The selected box or buffer, or else the boxes of the operations that stand out."""
        state, allocations = self._state, band.allocations
        item, task = state.selection.item, state.selection.task
        if isinstance(item, BufferKey):
            is_own = np.arange(len(allocations.begin)) == item.allocation
            return allocations.buffer.equals(item.buffer) if item.allocation is None else is_own
        if task is not None:
            return band.boxes.used_by(mask_of(np.array([task]), len(state.current.part.tasks)))
        return None if state.highlight is None else band.boxes.used_by(state.highlight.tasks)

    def _repaint(self) -> None:
        self.update()
