"""How the durations spread at each value of one parameter, as a box plot."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Floats
from viewer.core.tuner.parameters import Measure, Parameter, ParameterSpread, measure_of, spread_of
from viewer.ui.preferences.fills import AMOUNT_FILL, INK_ON_FILL, NEUTRAL_FILL
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.tuner.charts import chart_title, offer, parameter_combo, with_unit
from viewer.ui.tuner.state import Pick, TunerState, pick_name
from viewer.ui.widgets.controls import column, plain_label, row
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.plots import Glyph, LegendEntry, PlotLegend, new_plot, reset_plot

_BOX_WIDTH = 0.6
_NARROWEST_LABEL_PX = 34
_LOG_ABOVE_RATIO = 8
"""A few very slow cases would otherwise flatten the boxes that matter."""


class SpreadPlot(QWidget):
    _parameter: Parameter
    _measure: Measure

    def __init__(self, state: TunerState) -> None:
        super().__init__()
        self._state = state
        self.spread: ParameterSpread | None = None
        self._is_log = False
        self._title, self.choice = chart_title(), parameter_combo(_("Parameter of the spread"))
        self.plot, self.legend = new_plot(self, 110), PlotLegend()
        self.plot.setAccessibleName(_("Spread of times"))
        self._marker = pg.ScatterPlotItem(size=9)
        self.setLayout(
            column(row(self._title, None, plain_label(_("by")), self.choice), self.legend, self.plot, grow=self.plot)
        )
        state.opened.connect(self._open)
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

        state.runner.start(self, work, lambda result: self._present(parameter, *result))

    def _present(self, parameter: Parameter | None, measure: Measure, spread: ParameterSpread | None) -> None:
        self._measure, self.spread = measure, spread if spread and len(spread.places) else None
        if parameter:
            self._parameter = parameter
        self._title.setText(_("Spread of % behind the best") if measure.is_relative else _("Spread of times"))
        reset_plot(self.plot, self.choice.currentText(), "%" if measure.is_relative else "µs")
        legend = [
            LegendEntry(AMOUNT_FILL, _("middle half")),
            LegendEntry(theme().faint, _("best to worst"), Glyph.LINE),
            LegendEntry(theme().accent, _("selected case"), Glyph.POINT),
        ]
        self.legend.show_entries(legend if self.spread else ())
        for side in ("left", "bottom"):
            self.plot.showAxis(side, self.spread is not None)
        if self.spread is None:
            reason = _("No measured case shown has this parameter") if parameter else _("No parameter varies")
            self.plot.addItem(text := pg.TextItem(reason, theme().faint, anchor=(0.5, 0.5)))
            text.setFont(canvas_font())
            self.plot.setRange(xRange=(-1, 1), yRange=(-1, 1))
        else:
            self._draw(self.spread)

    def _open(self) -> None:
        self.spread = None  # its places are those of the sweep before
        offer(self.choice, self._state.parameters, self._state.ranked.telling_parameter)

    def _choose(self) -> None:
        self._state.set_filters(replace(self._state.filters, box=()))
        self.refresh()

    def _draw(self, spread: ParameterSpread) -> None:
        self._choose_scale(spread.quartiles.min(), spread.quartiles.max())
        x, (least, lower, median, upper, greatest) = np.arange(len(spread.places)), self._height(spread.quartiles.T)
        picked, outline = self._state.filters.box, pg.mkPen(theme().faint)
        fills = [AMOUNT_FILL if picked in ((), self._pick(box)) else NEUTRAL_FILL for box in x.tolist()]
        whiskers = pg.ErrorBarItem(x=x, y=median, top=greatest - median, bottom=median - least, beam=0.25, pen=outline)
        self.plot.addItem(whiskers)
        self.plot.addItem(pg.BarGraphItem(x=x, width=_BOX_WIDTH, y0=lower, y1=upper, brushes=fills, pen=outline))
        tall = upper > lower  # a flat box is its own median, and dark ink on it would vanish in the dark theme
        ends = np.add.outer(x[tall], (-_BOX_WIDTH / 2, _BOX_WIDTH / 2)).ravel()
        self.plot.addItem(pg.PlotCurveItem(ends, median[tall].repeat(2), connect="pairs", pen=INK_ON_FILL))
        self.plot.addItem(self._marker)
        self.plot.setXRange(-0.6, len(x) - 0.4, padding=0)
        self.plot.setYRange(least.min(), max(greatest.max(), least.min() * 1.01, 0.01), padding=0.06)
        self._label_boxes()
        self._mark_selection()

    def _choose_scale(self, least: float, greatest: float) -> None:
        base = 100 * self._measure.is_relative
        self._is_log = greatest + base > _LOG_ABOVE_RATIO * (least + base)
        values: Floats = np.outer(10.0 ** np.arange(1 if base else -3, 13), (1.0, 2.0, 5.0)).ravel()
        values = np.append(0, values[values >= 50]) if base else values
        ticks = [(height, f"{value:,.10g}") for height, value in zip(self._height(values), values, strict=True)]
        self.plot.getAxis("left").setTicks([ticks] if self._is_log else None)

    def _height(self, values: Floats) -> Floats:
        return np.log10(values + 100 * self._measure.is_relative) if self._is_log else values

    def _label_boxes(self) -> None:
        if self.spread is None:
            return
        places, metrics = self.spread.places.tolist(), QFontMetrics(canvas_font())
        box_px = max(1.0, self.plot.getViewBox().width()) / (len(places) + 0.2)
        step = ceil(_NARROWEST_LABEL_PX / box_px)
        ticks = [
            (box, metrics.elidedText(self._parameter.values[place], Qt.TextElideMode.ElideMiddle, int(step * box_px)))
            for box, place in enumerate(places)
        ]
        self.plot.getAxis("bottom").setTicks([ticks[::step]])  # unlike an axis title, a tick is plain text

    def _mark_selection(self) -> None:
        case = self._state.case
        if self.spread is None or case is None or np.isnan(self._measure.values[case]):
            self._marker.clear()
            return
        boxes = np.flatnonzero(self.spread.places == self._parameter.place[case])
        heights = self._height(np.full(len(boxes), self._measure.values[case]))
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
        cases = ngettext("{pick}: {count:,} measured case", "{pick}: {count:,} measured cases", count)
        lines = (
            cases.format(pick=pick_name(self._pick(box)), count=count),
            _("Best {least}, median {median}, worst {greatest}").format(least=least, median=median, greatest=greatest),
            _("The middle half: {lower} to {upper}").format(lower=lower, upper=upper),
            _("Click to list them"),
        )
        self.plot.setToolTip(tooltip("\n".join(lines)))
