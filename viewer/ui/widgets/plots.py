"""pyqtgraph plots in the window's theme."""

import html

import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from viewer.ui.preferences.theme import canvas_font, theme


def new_plot(parent: QWidget, min_height: int = 110) -> pg.PlotWidget:
    plot = pg.PlotWidget(parent, enableMenu=False)
    plot.setMinimumHeight(min_height)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setAntialiasing(True)
    plot.getPlotItem().setContentsMargins(2, 6, 12, 2)
    return plot


def reset_plot(plot: pg.PlotWidget, bottom: str, left: str) -> None:
    """Empty it, and give it the current theme and these axis titles."""
    plot.clear()
    plot.setBackground(theme().base)
    for side, title in (("bottom", bottom), ("left", left)):
        axis = plot.getAxis(side)
        axis.setPen(theme().line)
        axis.setTextPen(theme().faint)
        axis.setTickFont(canvas_font())
        axis.setStyle(maxTickLevel=1, hideOverlappingLabels=side == "bottom")
        axis.enableAutoSIPrefix(False)
        axis.setLabel(html.escape(title), color=theme().faint, **{"font-size": "11px"})  # always parsed as HTML
    plot.enableAutoRange()
