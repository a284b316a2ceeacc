"""pyqtgraph plots in the window's theme."""

import html
from collections.abc import Iterable
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from viewer.core.messages import _
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.widgets.controls import column


class Glyph(Enum):
    BAR = "■"
    POINT = "●"
    RING = "○"
    LINE = "━"
    DASHES = "╍"


class LegendEntry(NamedTuple):
    colour: str
    label: str
    glyph: Glyph = Glyph.BAR


class PlotLegend(QLabel):
    """Says what a plot's colours mean. It stands above the plot, so it hides no data, and wraps when narrow."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.entries: list[LegendEntry] = []
        self.setFont(canvas_font())
        self.setContentsMargins(8, 2, 4, 0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setAccessibleName(_("Legend"))

    def show_entries(self, entries: Iterable[LegendEntry]) -> None:
        self.entries = list(entries)
        shown = (
            f'<nobr><font color="{colour}">{glyph.value}</font> {html.escape(label)}</nobr>'
            for colour, label, glyph in self.entries
        )
        self.setText(f'<font color="{theme().faint}">{" &nbsp; ".join(shown)}</font>')


class Chart(QWidget):
    """A plot under its legend. The plot is slow to make, so that waits until it is first drawn on."""

    clicked = Signal(QPointF)
    """With the place in the axes' units."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.legend = PlotLegend()
        self._layout = column(self.legend)
        self.setLayout(self._layout)
        self.setAccessibleName(name)

    @cached_property
    def plot(self) -> pg.PlotWidget:
        plot = new_plot(self, min_height=60)
        plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        plot.setAccessibleName(self.accessibleName())
        plot.scene().sigMouseClicked.connect(self._take_click)
        self._layout.addWidget(plot, 1)
        return plot

    def reset(self, bottom: str, left: str, legend: Iterable[LegendEntry]) -> pg.PlotWidget:
        """The empty plot, with these axis titles, which name their units, and this legend."""
        self.legend.show_entries(legend)
        reset_plot(self.plot, bottom, left)
        return self.plot

    def clear(self) -> None:
        if self.legend.entries:
            self.legend.show_entries(())
            self.plot.clear()

    def _take_click(self, click: Any) -> None:
        self.clicked.emit(self.plot.getViewBox().mapSceneToView(click.scenePos()))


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
