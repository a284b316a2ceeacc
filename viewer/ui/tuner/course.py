"""A search's course: each trial's time in the order run, and the best so far."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from viewer.core.messages import _
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.tuner.trials import best_so_far_us
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.preferences.theme import theme
from viewer.ui.tuner.charts import TimeScale, chart_title
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.controls import column, row
from viewer.ui.widgets.plots import Chart, Glyph, LegendEntry

_FAILED_ABOVE = 0.12
"""Where the failed trials stand: above the slowest, by this share of the range."""


class SearchCourse(QWidget):
    def __init__(self, state: TunerState) -> None:
        super().__init__()
        self._state = state
        self.chart, title = Chart(_("Time by trial")), chart_title()
        title.setText(_("Time by trial"))
        header = row(title, None)
        header.setContentsMargins(3, 7, 3, 7)  # as tall as its neighbours', which hold a combo box
        self.setLayout(column(header, self.chart, grow=self.chart))
        for signal in (state.selected, state.grew):
            signal.connect(self.refresh)
        self.chart.clicked.connect(self._select_nearest)

    def refresh(self) -> None:
        trials, case = self._state.trials, self._state.case
        if trials is None or not trials.is_measured.any():
            self.chart.clear()
            return
        legend = [LegendEntry(theme().good, _("best so far"), Glyph.LINE)]
        legend += [] if trials.base is None else [LegendEntry(theme().faint, _("the base"), Glyph.DASHES)]
        legend += [] if trials.is_measured.all() else [LegendEntry(theme().faint, _("failed"), Glyph.RING)]
        plot = self.chart.reset(_("Trial"), "µs", legend)
        times_us = trials.duration_us[trials.is_measured]
        scale = TimeScale.fitted(plot, times_us.min(), times_us.max(), is_sparse=True)
        numbers, heights, counts = trials.number, scale.height(trials.duration_us), trials.is_measured
        low, high = np.nanmin(heights), np.nanmax(heights)
        heights = np.where(counts, heights, high + _FAILED_ABOVE * (high - low or abs(high)))
        if trials.base is not None and counts[trials.base]:
            plot.addItem(pg.InfiniteLine(heights[trials.base], 0, pg.mkPen(theme().faint, dash=(4, 4))))
        best = scale.height(best_so_far_us(trials))
        steps = numbers.repeat(2)[1:], best.repeat(2)[:-1]
        plot.addItem(pg.PlotCurveItem(*steps, connect="finite", pen=pg.mkPen(theme().good, width=2)))
        plot.addItem(pg.ScatterPlotItem(numbers[counts], heights[counts], size=6, brush=AMOUNT_FILL, pen=None))
        plot.addItem(pg.ScatterPlotItem(numbers[~counts], heights[~counts], size=6, brush=None, pen=theme().faint))
        if case is not None:
            plot.addItem(
                pg.ScatterPlotItem(numbers[[case]], heights[[case]], size=9, brush=theme().accent, pen=theme().base)
            )
        plot.setXRange(0, _last_number(trials), padding=0.04)

    def _select_nearest(self, point: QPointF) -> None:
        if (trials := self._state.trials) is not None and len(trials):
            self._state.reveal(int(np.abs(trials.number - point.x()).argmin()))


def _last_number(trials: TrialSweep) -> int:
    """A running search has room for the trials to come, and no axis is so short that its ticks are fractions."""
    return max(int(trials.number.max()), trials.progress.most_trials or 0, 10)
