"""Paints the arrows between a kernel's operations: its flags, the missing ones, and those of the selection."""

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from viewer.core.messages import _
from viewer.core.model.arrays import Ints
from viewer.core.workspace.inside import AnalysedKernel
from viewer.ui.preferences.theme import canvas_font, theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.frame import Frame
from viewer.ui.widgets.arrows import draw_straight_arrows

_PX_PER_ARROW, _STEEP_PX, _UNDER_PX = 6, 12, 3
_STRONG, _FAINT = 255, 100


class KernelArrowPainter:
    def __init__(self, painter: QPainter, frame: Frame, kernel: AnalysedKernel) -> None:
        self._painter, self._frame, self._kernel = painter, frame, kernel
        slices, lanes = kernel.part.slices, range(len(kernel.part.lanes))
        rects = [frame.rect_of(0, slices.tracks(lane)[0].start) for lane in lanes]
        self._top, self._bottom = np.array([(rect.top(), rect.bottom()) for rect in rects]).reshape(-1, 2).T

    def paint(self, state: ViewState) -> None:
        kernel, selection, edges, ink = self._kernel, state.selection, self._kernel.part.edges, theme().ink
        assert edges is not None
        self._flags(is_dimmed=state.highlight is not None or selection.task is not None)
        if state.shows_chain:
            self._arrows(kernel.chain_tasks[:-1], kernel.chain_tasks[1:], QPen(QColor(ink), 1))
        if (task := selection.task) is not None:
            before, after = edges.predecessors[task], edges.successors[task]
            self._arrows(before, np.full(len(before), task), QPen(QColor(ink), 1.4))
            self._arrows(np.full(len(after), task), after, QPen(QColor(theme().accent), 1.4))
        for source, target in selection.edges:
            self._arrows(np.array([source]), np.array([target]), QPen(QColor(theme().accent), 1.6))
        for number, finding in enumerate(kernel.report.findings):
            if finding.absent_edges and selection.finding in (None, number):
                pen = QPen(QColor(theme().of_category(finding.category)), 2, Qt.PenStyle.DashLine)
                sources, targets = np.array(finding.absent_edges).T
                self._arrows(sources, targets, pen, on_one_pipe_too=True)

    def _flags(self, is_dimmed: bool) -> None:
        """Where they crowd, those that hold nothing up are left out first."""
        flags, is_whole = self._kernel.flags, True
        for rows, alpha in ((flags.holds_up, _STRONG), (~flags.holds_up, _FAINT)):
            pen = QPen(translucent(theme().ink, alpha // (1 + is_dimmed)), 1)
            is_whole = is_whole and self._arrows(flags.source[rows], flags.target[rows], pen)
        heading = next(iter(self._frame.rows.groups), None)
        if heading and not is_whole and heading not in self._frame.rows.beside:
            line = QRect(0, self._frame.top_of(heading), self._frame.axis.right_px - 4, 18)
            self._painter.setFont(canvas_font(10))
            self._painter.setPen(QColor(theme().faint))
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            self._painter.drawText(line, right, _("zoom in to see every flag"))

    def _arrows(self, source: Ints, target: Ints, pen: QPen, *, on_one_pipe_too: bool = False) -> bool:
        """From corner to corner, so that they cross no name. Returns False, and draws none, if too many are in view."""
        part, axis = self._kernel.part, self._frame.axis
        leaves, arrives = part.tasks.end_ns[source], part.tasks.start_ns[target]
        in_view = (np.minimum(leaves, arrives) <= axis.end_ns) & (np.maximum(leaves, arrives) >= axis.begin_ns)
        source, target = source[in_view], target[in_view]
        from_lane, to_lane = (part.slices.lane[part.tasks.first_slice[tasks]] for tasks in (source, target))
        is_across = self._top[from_lane] != self._top[to_lane]
        if np.count_nonzero(is_across) * _PX_PER_ARROW > axis.width_px:
            return False
        tail_x, tip_x = axis.xs(leaves[in_view]), axis.xs(arrives[in_view])
        is_down = self._top[from_lane] < self._top[to_lane]
        tail_y = np.where(is_down, self._bottom[from_lane], self._top[from_lane])
        tail_y = np.where(np.abs(tip_x - tail_x) < _STEEP_PX, (self._top + self._bottom)[from_lane] / 2, tail_y)
        ends = np.column_stack([tail_x, tail_y, tip_x, np.where(is_down, self._top[to_lane], self._bottom[to_lane])])
        if on_one_pipe_too:  # under the two, from middle to middle
            tail_x = (tail_x + axis.xs(part.tasks.start_ns[source])) / 2
            tip_x, y = (tip_x + axis.xs(part.tasks.end_ns[target])) / 2, self._bottom[from_lane] + _UNDER_PX
            ends = np.where(is_across[:, None], ends, np.column_stack([tail_x, y, tip_x, y]))
        draw_straight_arrows(self._painter, ends if on_one_pipe_too else ends[is_across], pen)
        return True
