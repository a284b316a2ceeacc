"""The best case over two parameters."""

from dataclasses import replace
from math import ceil

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from viewer.core.analysis.prose import translated
from viewer.core.messages import Term, _
from viewer.core.tuner.parameters import Measure, Parameter, ParameterGrid, grid_of, measure_of
from viewer.ui.preferences.fills import INK_ON_FILL, RAMP_FILLS
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.tuner.charts import ParameterCombo, chart_title, short_value, with_unit
from viewer.ui.tuner.state import Pick, TunerState, pick_name
from viewer.ui.widgets.controls import column, plain_label, row
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.plots import LegendEntry, PlotLegend

_STEPS = (2, 5, 15, 50)
"""Percent behind the best cell at which the colour changes. Fixed, so that noise never looks like a pattern."""
_FILLS = RAMP_FILLS[::-1]
_MARGIN, _LINE, _WIDEST_LABEL = 8, 17, 150
_CENTRED = Qt.AlignmentFlag.AlignCenter


class HeatMap(QWidget):
    def __init__(self, state: TunerState) -> None:
        super().__init__()
        self._state = state
        self._title, self.canvas = chart_title(), HeatCanvas(state)
        self.y_choice, self.x_choice = ParameterCombo(_("Heat map rows")), ParameterCombo(_("Heat map columns"))
        bar = row(self._title, None, self.y_choice, plain_label("×"), self.x_choice)
        self.legend = PlotLegend()
        self.setLayout(column(bar, self.legend, self.canvas, grow=self.canvas))
        state.opened.connect(self._open)
        state.grew.connect(self._grow)
        state.filtered.connect(self._refresh)
        for choice in (self.x_choice, self.y_choice):
            choice.currentIndexChanged.connect(self._choose)

    def show_legend(self) -> None:
        within, slower = _("Within {percent}%").format(percent=_STEPS[0]), _(Term("slower", "than the rest"))
        self.legend.show_entries(map(LegendEntry, _FILLS, [within, *(f"{step}%" for step in _STEPS[1:]), slower]))

    def _open(self) -> None:
        self.show_legend()
        self.canvas.clear()
        self._offer(keeps_choice=False)

    def _grow(self) -> None:
        is_chosen = self.x_choice.is_users_choice or self.y_choice.is_users_choice
        self._offer(keeps_choice=is_chosen or bool(self._state.filters.cell))
        self._refresh()

    def _offer(self, *, keeps_choice: bool) -> None:
        for choice, usual in zip((self.y_choice, self.x_choice), self._state.ranked.axes, strict=True):
            choice.offer(self._state.parameters, usual, keeps_choice=keeps_choice)

    def _choose(self) -> None:
        self._state.set_filters(replace(self._state.filters, cell=()))
        self._refresh()

    def _refresh(self) -> None:
        state = self._state
        among = state.passing(replace(state.filters, cell=()))  # its own pick must not empty the other cells
        sweep, ranking, frame = state.sweep, state.ranking, state.in_problem
        choices = (self.x_choice, self.y_choice) if state.parameters else ()
        axes = [state.parameters[choice.currentIndex()] for choice in choices]

        def work() -> tuple[Measure, ParameterGrid | None]:
            measure = measure_of(sweep, ranking, among)
            return measure, grid_of(axes[0], axes[1], measure, among, frame) if axes else None

        state.runner.start(self, work, lambda result: self._present(axes, *result))

    def _present(self, axes: list[Parameter], measure: Measure, grid: ParameterGrid | None) -> None:
        self._title.setText(_("Least % behind the best") if measure.is_relative else _("Best time (µs)"))
        if grid:
            self.canvas.show_grid(grid, axes[0], axes[1], measure)
        else:
            self.canvas.clear()


class HeatCanvas(QWidget):
    """The heat map's cells and labels, painted directly, since what they can show depends on their size in pixels."""

    _x: Parameter
    _y: Parameter
    _measure: Measure

    def __init__(self, state: TunerState) -> None:
        super().__init__()
        self._state = state
        self.grid: ParameterGrid | None = None
        self._label_width = 0
        self.setMinimumHeight(110)
        self.setAccessibleName(_("Heat map"))
        state.selected.connect(self.update)

    def show_grid(self, grid: ParameterGrid, x: Parameter, y: Parameter, measure: Measure) -> None:
        self.grid, self._x, self._y, self._measure = grid if grid.best.size else None, x, y, measure
        widths = (QFontMetrics(canvas_font()).horizontalAdvance(translated(y.values[place])) for place in grid.y_places)
        self._label_width = min(_WIDEST_LABEL, max(widths, default=0) + 2)
        self.update()

    def clear(self) -> None:
        self.grid = None
        self.update()

    def cell_rect(self, line: int, place: int) -> QRectF:
        assert self.grid is not None
        area, (lines, places) = self._area(), self.grid.best.shape
        width, height = area.width() / places, area.height() / lines
        left, right = (round(area.left() + edge * width) for edge in (place, place + 1))
        top, bottom = (round(area.top() + edge * height) for edge in (line, line + 1))
        return QRectF(left, top, right - left, bottom - top)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell, state = self._cell_at(event.position()), self._state
        if event.button() != Qt.MouseButton.LeftButton or self.grid is None:
            return
        if cell is None or self._pick(*cell) == state.filters.cell:
            state.set_filters(replace(state.filters, cell=()))
            return
        best_case = int(self.grid.best_case[cell])
        state.set_filters(replace(state.filters, cell=self._pick(*cell)))
        if best_case >= 0:
            state.select(best_case)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            cell = self._cell_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip(self._describe(*cell)) if cell else "", self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme().base))
            painter.setFont(canvas_font())
            painter.setPen(QColor(theme().faint))
            if self.grid is None:
                reason = _("Nothing shown has both parameters") if self._state.parameters else _("No parameter varies")
                painter.drawText(self.rect(), _CENTRED, reason)
                return
            self._paint_axes(painter, self.grid)
            self._paint_cells(painter, self.grid)
            self._paint_marks(painter, self.grid)

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_LINE + self._label_width + _MARGIN, 4, -_MARGIN, -2 * _LINE + 2)

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        """Its line and its place in the line, if it has a case."""
        area = self._area()
        if self.grid is None or not area.contains(point):
            return None
        lines, places = self.grid.best.shape
        line = min(lines - 1, int((point.y() - area.top()) / area.height() * lines))
        place = min(places - 1, int((point.x() - area.left()) / area.width() * places))
        return (line, place) if self.grid.case_count[line, place] else None

    def _pick(self, line: int, place: int) -> Pick:
        assert self.grid is not None
        return (self._y, int(self.grid.y_places[line])), (self._x, int(self.grid.x_places[place]))

    def _describe(self, line: int, place: int) -> str:
        assert self.grid is not None
        best, count = self.grid.best[line, place], int(self.grid.case_count[line, place])
        if np.isnan(best):
            result = _("{count:,} tried, none measured").format(count=count)
        else:
            result = _("Best of {count:,}: {best}").format(count=count, best=with_unit(best, self._measure))
        return "\n".join([pick_name(self._pick(line, place)), result, _("Click to list them")])

    def _paint_axes(self, painter: QPainter, grid: ParameterGrid) -> None:
        area, cell, metrics = self._area(), self.cell_rect(0, 0), painter.fontMetrics()
        for line in range(0, len(grid.y_places), ceil(13 / max(cell.height(), 0.1))):
            text = metrics.elidedText(
                translated(self._y.values[grid.y_places[line]]), Qt.TextElideMode.ElideMiddle, _WIDEST_LABEL
            )
            box = QRectF(_LINE, self.cell_rect(line, 0).center().y() - _LINE / 2, self._label_width + 3, _LINE)
            painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, text)
        step = ceil(34 / max(cell.width(), 0.1))
        for place in range(0, len(grid.x_places), step):
            width = int(step * cell.width())
            text = metrics.elidedText(
                translated(self._x.values[grid.x_places[place]]), Qt.TextElideMode.ElideMiddle, width - 2
            )
            left = self.cell_rect(0, place).center().x() - width / 2
            painter.drawText(QRectF(left, area.bottom(), width, _LINE), _CENTRED, text)
        title_box = QRectF(area.left(), area.bottom() + _LINE - 2, area.width(), _LINE)
        painter.drawText(title_box, _CENTRED, translated(self._x.title))
        painter.save()
        painter.rotate(-90)
        painter.drawText(QRectF(-area.bottom(), 1, area.height(), _LINE), _CENTRED, translated(self._y.title))
        painter.restore()

    def _paint_cells(self, painter: QPainter, grid: ParameterGrid) -> None:
        measured = grid.best[~np.isnan(grid.best)]
        least = measured.min() if len(measured) else 1.0
        behind = grid.best if self._measure.is_relative else 100 * (grid.best / least - 1)
        for line, place in np.argwhere(grid.case_count == 0).tolist() if self._state.kind.is_sparse else ():
            painter.fillRect(self.cell_rect(line, place).adjusted(0, 0, -1, -1), QColor(theme().stripe))
        for line, place in np.argwhere(grid.case_count).tolist():
            rect, value = self.cell_rect(line, place), grid.best[line, place]
            gap = 1 if min(rect.width(), rect.height()) > 6 else 0
            if np.isnan(value):
                fill, ink, text = theme().line, theme().ink, "–"
            else:
                fill, ink = _FILLS[int(np.searchsorted(_STEPS, behind[line, place]))], INK_ON_FILL
                text = f"{value:,.1f}%" if self._measure.is_relative else short_value(value)
            painter.fillRect(rect.adjusted(0, 0, -gap, -gap), QColor(fill))
            painter.setFont(canvas_font(bold=bool(value == least)))
            if rect.height() >= 12 and painter.fontMetrics().horizontalAdvance(text) <= rect.width() - 2:
                painter.setPen(QColor(ink))
                painter.drawText(rect, _CENTRED, text)

    def _paint_marks(self, painter: QPainter, grid: ParameterGrid) -> None:
        """The picked cell, or else the selected case's."""
        picked, case = self._state.filters.cell, self._state.case
        if picked:
            y, x = (place for _parameter, place in picked)
        elif case is not None and case < len(self._y.place):  # a new trial may not be in the grid yet
            y, x = int(self._y.place[case]), int(self._x.place[case])
        else:
            return
        for line, place in np.argwhere(np.outer(grid.y_places == y, grid.x_places == x)).tolist():
            pen = QPen(QColor(theme().ink), 4 if picked else 2)
            pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            painter.setPen(pen)
            painter.drawRect(self.cell_rect(line, place).toRect())
