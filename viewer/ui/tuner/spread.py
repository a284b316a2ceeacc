"""How the durations spread at each value of one parameter, as a box plot."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from viewer.core.analysis.prose import translated
from viewer.core.messages import _
from viewer.core.model.arrays import Flags
from viewer.core.tuner.parameters import Measure, Parameter, ParameterSpread, measure_of, spread_of
from viewer.ui.preferences.fills import AMOUNT_FILL, INK_ON_FILL, NEUTRAL_FILL
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.tuner.charts import ParameterCombo, TimeScale, chart_title, with_unit
from viewer.ui.tuner.state import Pick, TunerState, pick_name
from viewer.ui.widgets.controls import column, plain_label, row
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.plots import Glyph, LegendEntry, PlotLegend, new_plot, reset_plot

_BOX_WIDTH = 0.6
_NARROWEST_LABEL_PX = 34
_FEWEST_FOR_A_BOX = 5
"""In a sparse sweep. Quartiles of fewer cases would only hide them."""


class SpreadPlot(QWidget):
    _parameter: Parameter
    _measure: Measure

    def __init__(self, state: TunerState) -> None:
        super().__init__()
        self._state = state
        self.spread: ParameterSpread | None = None
        self._scale, self._among = TimeScale(), np.zeros(0, np.bool_)
        self._title, self.choice = chart_title(), ParameterCombo(_("Parameter of the spread"))
        self.plot, self.legend = new_plot(self, 110), PlotLegend()
        self.plot.setAccessibleName(_("Spread of times"))
        self._marker = pg.ScatterPlotItem(size=9)
        self.setLayout(
            column(row(self._title, None, plain_label(_("by")), self.choice), self.legend, self.plot, grow=self.plot)
        )
        state.opened.connect(self._open)
        state.grew.connect(self._grow)
        state.filtered.connect(self.refresh)
        state.selected.connect(self._mark_selection)
        self.choice.currentIndexChanged.connect(self._choose)
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.plot.scene().sigMouseMoved.connect(self._hover)
        self.plot.getViewBox().sigResized.connect(self._label_boxes)

    def refresh(self) -> None:
        state = self._state
        among = state.passing(replace(state.filters, box=()))  # its own pick must not remove the other boxes
        sweep, ranking = state.sweep, state.ranking
        parameter = state.parameters[self.choice.currentIndex()] if state.parameters else None

        def work() -> tuple[Measure, ParameterSpread | None]:
            measure = measure_of(sweep, ranking, among)
            return measure, spread_of(parameter, measure, among) if parameter else None

        state.runner.start(self, work, lambda result: self._present(parameter, among, *result))

    def _present(
        self, parameter: Parameter | None, among: Flags, measure: Measure, spread: ParameterSpread | None
    ) -> None:
        self._measure, self.spread = measure, spread if spread and len(spread.places) else None
        self._among = among
        if parameter:
            self._parameter = parameter
        self._title.setText(_("Spread of % behind the best") if measure.is_relative else _("Spread of times"))
        reset_plot(self.plot, self.choice.currentText(), "%" if measure.is_relative else "µs")
        legend = [
            LegendEntry(AMOUNT_FILL, _("middle half")),
            LegendEntry(theme().faint, _("best to worst"), Glyph.LINE),
            LegendEntry(theme().accent, _("selected"), Glyph.POINT),
        ]
        self.legend.show_entries(legend if self.spread else ())
        for side in ("left", "bottom"):
            self.plot.showAxis(side, self.spread is not None)
        if self.spread is None:
            reason = _("Nothing shown has a time and this parameter") if parameter else _("No parameter varies")
            self.plot.addItem(text := pg.TextItem(reason, theme().faint, anchor=(0.5, 0.5)))
            text.setFont(canvas_font())
            self.plot.setRange(xRange=(-1, 1), yRange=(-1, 1))
        else:
            self._draw(self.spread)

    def _open(self) -> None:
        self.spread = None  # its places are those of the sweep before
        self.choice.offer(self._state.parameters, self._state.ranked.telling_parameter)

    def _grow(self) -> None:
        state, self.spread = self._state, None
        keeps_choice = self.choice.is_users_choice or bool(state.filters.box)
        self.choice.offer(state.parameters, state.ranked.telling_parameter, keeps_choice=keeps_choice)
        self.refresh()

    def _choose(self) -> None:
        self._state.set_filters(replace(self._state.filters, box=()))
        self.refresh()

    def _draw(self, spread: ParameterSpread) -> None:
        is_sparse = self._state.kind.is_sparse
        ends = spread.quartiles.min(), spread.quartiles.max()
        self._scale = TimeScale.fitted(self.plot, *ends, offset=100 * self._measure.is_relative, is_sparse=is_sparse)
        has_box = spread.case_count >= (_FEWEST_FOR_A_BOX if is_sparse else 1)
        x, (least, lower, median, upper, greatest) = (
            np.arange(len(spread.places)),
            self._scale.height(spread.quartiles.T),
        )
        picked, outline = self._state.filters.box, pg.mkPen(theme().faint)
        fills = [AMOUNT_FILL if picked in ((), self._pick(box)) else NEUTRAL_FILL for box in x[has_box].tolist()]
        whiskers = pg.ErrorBarItem(x=x, y=median, top=greatest - median, bottom=median - least, beam=0.25, pen=outline)
        self.plot.addItem(whiskers)
        if has_box.any():
            sides = {"x": x[has_box], "y0": lower[has_box], "y1": upper[has_box]}
            self.plot.addItem(pg.BarGraphItem(**sides, width=_BOX_WIDTH, brushes=fills, pen=outline))
        tall = has_box & (upper > lower)  # a flat box is its own median, and dark ink would vanish in the dark theme
        edges = np.add.outer(x[tall], (-_BOX_WIDTH / 2, _BOX_WIDTH / 2)).ravel()
        self.plot.addItem(pg.PlotCurveItem(edges, median[tall].repeat(2), connect="pairs", pen=INK_ON_FILL))
        if is_sparse:
            self._draw_each_case(spread)
        self.plot.addItem(self._marker)
        self.plot.setXRange(-0.6, len(x) - 0.4, padding=0)
        self.plot.setYRange(least.min(), max(greatest.max(), least.min() * 1.01, 0.01), padding=0.06)
        self._label_boxes()
        self._mark_selection()

    def _draw_each_case(self, spread: ParameterSpread) -> None:
        values, place = self._measure.values, self._parameter.place
        cases = np.flatnonzero(self._among & ~np.isnan(values) & (place >= 0))
        boxes, heights = np.searchsorted(spread.places, place[cases]), self._scale.height(values[cases])
        self.plot.addItem(pg.ScatterPlotItem(boxes, heights, size=6, brush=theme().faint, pen=theme().base))

    def _label_boxes(self) -> None:
        if self.spread is None:
            return
        places, metrics = self.spread.places.tolist(), QFontMetrics(canvas_font())
        box_px = max(1.0, self.plot.getViewBox().width()) / (len(places) + 0.2)
        step = ceil(_NARROWEST_LABEL_PX / box_px)
        ticks = [
            (
                box,
                metrics.elidedText(
                    translated(self._parameter.values[place]), Qt.TextElideMode.ElideMiddle, int(step * box_px)
                ),
            )
            for box, place in enumerate(places)
        ]
        self.plot.getAxis("bottom").setTicks([ticks[::step]])  # unlike an axis title, a tick is plain text

    def _mark_selection(self) -> None:
        case = self._state.case
        if self.spread is None or case is None or np.isnan(self._measure.values[case]):
            self._marker.clear()
            return
        boxes = np.flatnonzero(self.spread.places == self._parameter.place[case])
        heights = self._scale.height(np.full(len(boxes), self._measure.values[case]))
        self._marker.setData(boxes, heights, brush=theme().accent, pen=theme().base)

    def _box_at(self, scene_point: QPointF) -> int | None:
        box = round(self.plot.getViewBox().mapSceneToView(scene_point).x())
        return box if self.spread is not None and 0 <= box < len(self.spread.places) else None

    def _pick(self, box: int) -> Pick:
        assert self.spread is not None
        return ((self._parameter, int(self.spread.places[box])),)

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            box, filters = self._box_at(event.scenePos()), self._state.filters
            pick = () if box is None or self._pick(box) == filters.box else self._pick(box)
            self._state.set_filters(replace(filters, box=pick))

    def _hover(self, scene_point: QPointF) -> None:
        box = self._box_at(scene_point)
        if box is None or self.spread is None:
            self.plot.setToolTip("")
            return
        least, lower, median, upper, greatest = (with_unit(v, self._measure) for v in self.spread.quartiles[box])
        count = int(self.spread.case_count[box])
        cases = _("{pick}: {count:,} measured")
        lines = (
            cases.format(pick=pick_name(self._pick(box)), count=count),
            _("Best {least}, median {median}, worst {greatest}").format(least=least, median=median, greatest=greatest),
            _("The middle half: {lower} to {upper}").format(lower=lower, upper=upper),
            _("Click to list them"),
        )
        self.plot.setToolTip(tooltip("\n".join(lines)))
