"""The strip in the top of the ruler: how busy the chosen run is, and which stretch of it is in view."""

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from viewer.core.messages import _
from viewer.core.workspace.shown_parts import concurrency_of_run
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.axis import Axis
from viewer.ui.timeline.frame import NAMES_PX, OVERVIEW_PX

_BINS, _MARK_BINS = 1024, 500


class OverviewStrip(QWidget):
    """It shows only while part of the run is out of view.

    Dragging the stretch in view moves it; dragging elsewhere picks a new one.
    """

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self._chart = QImage()
        self._marks: list[tuple[float, int]] = []
        self._pressed_ns = 0
        self._grabbed_at_ns: int | None = None
        self.setFixedHeight(OVERVIEW_PX)
        self.setAccessibleName(_("Overview of the run"))
        self.setToolTip(_("The whole run. Drag to choose what is in view."))
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        state.shown_parts_changed.connect(self._load)
        state.run_changed.connect(self._load)
        state.viewport.changed.connect(self.update)

    def _load(self) -> None:
        state = self._state
        run, home_ns = state.current.run, state.viewport.home_ns
        busy = concurrency_of_run(state.shown_parts, run, home_ns, _BINS)
        heights = np.sqrt(busy.clip(min=0) / (busy.max() or 1))  # so that lulls show
        is_filled = np.arange(OVERVIEW_PX, 0, -1)[:, None] <= np.round(OVERVIEW_PX * heights)
        pixels = is_filled * np.uint32(QColor(AMOUNT_FILL).rgba())
        self._chart = QImage(pixels.data, len(heights), OVERVIEW_PX, QImage.Format.Format_ARGB32_Premultiplied).copy()
        self._marks = []
        for shown in state.shown_parts:
            if shown.analysed.run is run:
                slices, marks = shown.analysed.part.slices, shown.analysed.marks
                axis = Axis(*home_ns, 0, _MARK_BINS).shifted(shown.origin_ns)
                bins, firsts = np.unique(axis.xs(slices.start_ns[marks.slices]).round(), return_index=True)
                categories = marks.of_task[slices.task[marks.slices[firsts]]]
                self._marks += zip((bins / _MARK_BINS).tolist(), categories.tolist(), strict=True)
        self.update()

    def _axis(self) -> Axis:
        return Axis(*self._state.viewport.home_ns, NAMES_PX, self.width() - NAMES_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        axis, viewport = self._axis(), self._state.viewport
        if viewport.begin_ns <= axis.begin_ns and axis.end_ns <= viewport.end_ns:
            return
        with QPainter(self) as painter:
            painter.setClipRect(QRectF(NAMES_PX, 0, axis.width_px, OVERVIEW_PX))
            painter.drawImage(QRect(NAMES_PX, 0, axis.width_px, OVERVIEW_PX), self._chart)
            left, right = axis.x(viewport.begin_ns), axis.x(viewport.end_ns)
            for shaded in (QRectF(0, 0, left, OVERVIEW_PX), QRectF(right, 0, self.width(), OVERVIEW_PX)):
                painter.fillRect(shaded, translucent(theme().base, 150))
            for fraction, category in self._marks:
                painter.fillRect(
                    QRectF(NAMES_PX + fraction * axis.width_px, 0, 3, 5), QColor(theme().categories[category])
                )
            painter.setPen(QColor(theme().accent))
            painter.drawRect(QRectF(left, 0.5, max(1, right - left), OVERVIEW_PX - 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        viewport, axis = self._state.viewport, self._axis()
        self._pressed_ns = axis.time_at(event.position().x())
        is_zoomed_in = viewport.span_ns < axis.end_ns - axis.begin_ns
        is_inside = axis.x(viewport.begin_ns) - 3 <= event.position().x() <= axis.x(viewport.end_ns) + 3
        self._grabbed_at_ns = self._pressed_ns - viewport.begin_ns if is_zoomed_in and is_inside else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        viewport, time_ns = self._state.viewport, self._axis().time_at(event.position().x())
        if self._grabbed_at_ns is not None:
            begin_ns = time_ns - self._grabbed_at_ns
            viewport.show(begin_ns, begin_ns + viewport.span_ns, gesture=True)
        elif self._has_moved(event):
            viewport.show(min(time_ns, self._pressed_ns), max(time_ns, self._pressed_ns), gesture=True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        viewport = self._state.viewport
        if self._grabbed_at_ns is None and not self._has_moved(event):
            begin_ns = self._pressed_ns - viewport.span_ns // 2
            viewport.show(begin_ns, begin_ns + viewport.span_ns)

    def _has_moved(self, event: QMouseEvent) -> bool:
        return abs(event.position().x() - self._axis().x(self._pressed_ns)) > 3
