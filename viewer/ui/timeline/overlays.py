"""What is painted over the rows: the ruler, ranges and marks, the selection and its arrows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter, QPen

from viewer.core import units
from viewer.core.analysis.replay.segments import PathSegments
from viewer.core.graph.nodes import neighbours
from viewer.core.messages import _
from viewer.core.model.arrays import largest
from viewer.core.model.inside import KernelInside
from viewer.core.workspace.marks import Mark
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.axis import Axis
from viewer.ui.timeline.frame import OVERVIEW_PX, RULER_PX, Frame
from viewer.ui.timeline.kernel_arrows import KernelArrowPainter
from viewer.ui.widgets.arrows import draw_arrow

_MOST_ARROWS, _MOST_CHAIN_ARROWS = 48, 300
_BATCH_GAP_PX, _WIDEST_LABEL_PX = 12, 280


def paint_ruler(painter: QPainter, frame: Frame, zero_in_words: str) -> None:
    """Deep in, a tick would need more digits than fit, so ticks count from the one named in the corner."""
    axis = frame.axis
    ticks = frame.ticks_ns
    is_deep = abs(axis.begin_ns) > 10_000 * ticks.step
    zero_ns = ticks.start if is_deep else 0
    sign = "+" if is_deep else ""
    _paint_ticks(painter, frame, {tick_ns: sign + units.instant(tick_ns - zero_ns, ticks.step) for tick_ns in ticks})
    painter.setPen(QColor(theme().ink))
    if is_deep:
        painter.drawText(6, RULER_PX - 4, units.instant(zero_ns, ticks.step))
    elif zero_in_words:
        zero = painter.fontMetrics().elidedText(zero_in_words, Qt.TextElideMode.ElideMiddle, axis.left_px - 10)
        painter.drawText(6, RULER_PX - 4, zero)


def paint_kernel_ruler(painter: QPainter, frame: Frame, inside: KernelInside) -> None:
    """The corner says what is counted."""
    _paint_ticks(painter, frame, {tick: f"{tick:,}" for tick in frame.ticks_ns if tick >= 0})
    painter.drawText(6, RULER_PX - 4, _("cycles, estimated") if inside.is_scheduled else _("order in the code"))


def _paint_ticks(painter: QPainter, frame: Frame, texts: Mapping[int, str]) -> None:
    painter.setFont(canvas_font())
    line, grid, metrics = QColor(theme().line), QColor(theme().window), painter.fontMetrics()
    painter.setPen(QColor(theme().faint))
    for tick_ns, text in texts.items():
        x = round(frame.axis.x(tick_ns))
        painter.fillRect(x, RULER_PX - 6, 1, 6, line)
        painter.fillRect(x, RULER_PX, 1, frame.height_px, grid)
        if x + 3 + metrics.horizontalAdvance(text) <= frame.axis.right_px:
            painter.drawText(x + 3, RULER_PX - 4, text)


def paint_stretch(painter: QPainter, frame: Frame, mark: Mark, colour: str) -> None:
    """A mark or the selected range, with its title on the ruler."""
    axis = frame.axis
    left, right = map(axis.x, mark.stretch)
    painter.setClipRect(QRect(axis.left_px, 0, axis.width_px, frame.height_px))
    painter.fillRect(QRectF(left, 0, right - left, frame.height_px), translucent(colour, 26))
    for x in (left, right):
        painter.fillRect(QRectF(x, 0, 1, frame.height_px), QColor(colour))
    if label := label_of(frame, mark):
        painter.setFont(canvas_font(bold=True))
        painter.fillRect(label[0], QColor(colour))
        painter.setPen(QColor(theme().base))
        painter.drawText(label[0], Qt.AlignmentFlag.AlignCenter, label[1])
    painter.setClipping(False)


def label_of(frame: Frame, mark: Mark) -> tuple[QRectF, str] | None:
    """Where a mark's label is on the ruler and what it says, if it is in view."""
    axis, metrics = frame.axis, QFontMetrics(canvas_font(bold=True))
    left, right = map(axis.x, mark.stretch)
    if right < axis.left_px or left > axis.right_px:
        return None
    title = mark.title_in(frame.part(0).time_unit)
    text = metrics.elidedText(" ".join(title.split()), Qt.TextElideMode.ElideMiddle, _WIDEST_LABEL_PX)
    width = metrics.horizontalAdvance(text) + 12
    middle = (max(left, axis.left_px) + min(right, axis.right_px)) / 2
    left = max(axis.left_px, min(middle - width / 2, axis.right_px - width))
    return QRectF(left, OVERVIEW_PX, width, RULER_PX - OVERVIEW_PX - 1), text


def mark_at(frame: Frame, marks: Sequence[Mark], point: QPointF) -> Mark | None:
    """The one whose label is on top there."""
    return next(
        (mark for mark in reversed(marks) if (label := label_of(frame, mark)) and label[0].contains(point)), None
    )


def paint_batch_starts(painter: QPainter, frame: Frame, part: int) -> None:
    """Paint where batches start. Where they crowd, only as many as can be told apart."""
    axis, (numbers, start_ns) = frame.clocks[part].axis, frame.shown_parts[part].analysed.batch_starts
    in_view = np.flatnonzero((start_ns >= axis.begin_ns) & (start_ns <= axis.end_ns))
    xs = axis.xs(start_ns[in_view])
    apart = np.unique(xs // _BATCH_GAP_PX, return_index=True)[1]
    painter.setFont(canvas_font(10))
    free_x = 0.0
    for number, x in zip(numbers[in_view[apart]].tolist(), xs[apart].tolist(), strict=True):
        painter.setPen(QPen(QColor(theme().faint), 1, Qt.PenStyle.DashLine))
        painter.drawLine(round(x), frame.scrolling_top_px, round(x), frame.height_px)
        if x >= free_x:
            text = _("batch {number}").format(number=number)
            label = QRectF(x + 1, frame.height_px - 14, painter.fontMetrics().horizontalAdvance(text) + 8, 13)
            painter.fillRect(label, QColor(theme().faint))
            painter.setPen(QColor(theme().base))
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)
            free_x = label.right() + 4


class SelectionPainter:
    def __init__(self, painter: QPainter, frame: Frame, state: ViewState) -> None:
        self._painter, self._frame, self._state = painter, frame, state
        self._selection, self._part = state.selection, state.current.part
        self._place = state.current_place
        self._axis = frame.clocks[self._place].axis

    def paint(self) -> None:
        painter, selection, axis = self._painter, self._selection, self._axis
        painter.save()
        painter.setClipRect(QRect(axis.left_px, RULER_PX, axis.width_px, self._frame.height_px))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._state.kernel:
            KernelArrowPainter(painter, self._frame, self._state.kernel).paint(self._state)
        else:
            self._arrows()
        if selection.slice is not None:
            self._outline(selection.slice)
        painter.restore()

    def _arrows(self) -> None:
        selection = self._selection
        if self._state.shows_chain:
            self._chain(self._axis)
        if selection.finding is not None:
            finding = self._state.current.report.findings[selection.finding]
            colour = QColor(theme().of_category(finding.category))
            self._task_arrows(finding.absent_edges[:_MOST_ARROWS], QPen(colour, 2, Qt.PenStyle.DashLine))
            self._task_arrows(finding.illegal_edges[:_MOST_ARROWS], QPen(colour, 2))
        self._task_arrows(selection.edges, QPen(QColor(theme().accent), 1.6))
        if selection.slice is not None:
            self._dependencies(selection.slice)

    def _rect(self, row: int) -> QRectF:
        return self._frame.rect_of(self._place, row)

    def _outline(self, selected: int) -> None:
        task, gap = self._selection.task, self._selection.gap
        if gap:
            rect = self._rect(selected)
            rect.setCoords(self._axis.x(gap[0]), rect.top(), self._axis.x(gap[1]), rect.bottom())
            self._painter.fillRect(rect, QBrush(QColor(theme().accent), Qt.BrushStyle.BDiagPattern))
        self._painter.setPen(QPen(QColor(theme().ink), 2))
        for row in [selected] if task is None else self._part.executions[task][:200].tolist():
            self._painter.drawRect(self._rect(row))

    def _dependencies(self, row: int) -> None:
        part, task = self._part, self._selection.task
        if task is not None and part.edges:
            before, after = (
                neighbours(part, side, np.array([task]), hide_hubs=True)[:_MOST_ARROWS].tolist()
                for side in (part.edges.predecessors, part.edges.successors)
            )
            self._task_arrows(((other, task) for other in before), QPen(QColor(theme().ink), 1))
            self._task_arrows(((task, other) for other in after), QPen(QColor(theme().accent), 1))
        pen = QPen(QColor(theme().ink), 1, Qt.PenStyle.DashLine)
        for link in part.links.touching(row)[:_MOST_ARROWS].tolist():
            source, target = self._rect(part.links.source[link]), self._rect(part.links.target[link])
            self._arrow(QPointF(source.left(), source.center().y()), target, pen)

    def _chain(self, axis: Axis) -> None:
        """A line along each stretch of the host's work, and arrows between all that run."""
        segments = self._state.current.analyses.segments
        assert segments is not None
        first, stop = np.searchsorted(segments.start_ns, [axis.begin_ns, axis.end_ns]).tolist()
        first = max(0, first - 3)
        stops = first + np.flatnonzero(segments.slice[first : stop + 3] >= 0)
        has_arrows = len(stops) <= _MOST_CHAIN_ARROWS
        if not has_arrows:
            on_host = stops[segments.thread[stops] >= 0]
            stops = on_host[largest(segments.end_ns[on_host] - segments.start_ns[on_host], _MOST_CHAIN_ARROWS)]
        rects = [self._segment_rect(segments, segment) for segment in stops.tolist()]
        for rect in compress(rects, segments.thread[stops] >= 0):
            self._painter.fillRect(QRectF(rect.left(), rect.center().y() - 2, rect.width(), 4), QColor(theme().ink))
        style = Qt.PenStyle.DashLine if self._state.current.analyses.is_path_inferred else Qt.PenStyle.SolidLine
        is_pipelined = any(lane.is_pipe for lane in self._part.lanes)  # an arrow for each overlap would hide them all
        for one, other in pairwise(rects if has_arrows else ()):
            if not is_pipelined or other.left() >= one.right() > one.left() + 4:
                self._arrow(QPointF(one.right(), one.center().y()), other, QPen(QColor(theme().ink), 1.4, style))

    def _segment_rect(self, segments: PathSegments, segment: int) -> QRectF:
        slices, row = self._part.slices, int(segments.slice[segment])
        if segments.thread[segment] < 0:
            return self._rect(row)
        rect = self._rect(slices.tracks(int(slices.lane[row]))[0].start)
        rect.setLeft(self._axis.x(int(segments.start_ns[segment])))
        rect.setRight(self._axis.x(int(segments.end_ns[segment])))
        return rect

    def _task_arrows(self, edges: Iterable[tuple[int, int]], pen: QPen) -> None:
        tasks = self._part.tasks
        for source, target in edges:
            if tasks.is_timed[source] and tasks.is_timed[target]:
                tail = self._rect(int(self._part.executions[source][-1]))
                self._arrow(QPointF(tail.right(), tail.center().y()), self._rect(tasks.first_slice[target]), pen)

    def _arrow(self, tail: QPointF, target: QRectF, pen: QPen) -> None:
        ends = tail, QPointF(target.left(), target.center().y())
        near_view = [QPointF(end.x(), max(-2000, min(end.y(), self._frame.height_px + 2000))) for end in ends]
        draw_arrow(self._painter, near_view, pen)
