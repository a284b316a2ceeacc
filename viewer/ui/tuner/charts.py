"""What the heat map and the spread share."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QLabel

from viewer.core.analysis.prose import translated
from viewer.core.model.arrays import Floats
from viewer.core.tuner.parameters import Measure, Parameter
from viewer.ui.widgets.controls import bold_label

_LOG_ABOVE_RATIO, _LOG_ABOVE_RATIO_IF_SPARSE = 8, 4
"""A few very slow cases would otherwise flatten the rest, and a search's trials crowd near its best."""


class ParameterCombo(QComboBox):
    def __init__(self, name: str) -> None:
        super().__init__(minimumContentsLength=7)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName(name)
        self.is_users_choice = False
        self.activated.connect(self._note_choice)

    def offer(self, parameters: list[Parameter], usual: int, *, keeps_choice: bool = False) -> None:
        """With `keeps_choice`, it stays on the parameter of the same name, if there still is one."""
        titles = [translated(parameter.title) for parameter in parameters]
        is_kept = keeps_choice and self.currentText() in titles
        self.is_users_choice &= is_kept
        chosen = titles.index(self.currentText()) if is_kept else min(usual, len(titles) - 1)
        if titles != [self.itemText(place) for place in range(self.count())]:  # or an open list would be reset
            with QSignalBlocker(self):
                self.clear()
                self.addItems(titles)
            self.view().setMinimumWidth(max(140, self.view().sizeHintForColumn(0) + 30))
        with QSignalBlocker(self):
            self.setCurrentIndex(chosen)
        self.setEnabled(bool(parameters))

    def _note_choice(self) -> None:
        self.is_users_choice = True


@dataclass(frozen=True)
class TimeScale:
    """A plot's upright axis, which is logarithmic if the range is wide."""

    is_log: bool = False
    offset: float = 0
    """Added to a value before its logarithm is taken: 100 for percentages behind the best, which start at 0."""

    @staticmethod
    def fitted(
        plot: pg.PlotWidget, least: float, greatest: float, offset: float = 0, *, is_sparse: bool
    ) -> "TimeScale":
        """The scale for this range. It gives the plot its ticks."""
        scale = TimeScale(
            greatest + offset > (_LOG_ABOVE_RATIO_IF_SPARSE if is_sparse else _LOG_ABOVE_RATIO) * (least + offset),
            offset,
        )
        values: Floats = np.outer(10.0 ** np.arange(1 if offset else -3, 13), (1.0, 2.0, 5.0)).ravel()
        values = np.append(0, values[values >= 50]) if offset else values
        ticks = [(height, f"{value:,.10g}") for height, value in zip(scale.height(values), values, strict=True)]
        plot.getAxis("left").setTicks([ticks] if scale.is_log else None)
        return scale

    def height(self, values: Floats) -> Floats:
        return np.log10(values + self.offset) if self.is_log else values


def chart_title() -> QLabel:
    label = bold_label()
    label.setIndent(4)
    return label


def short_value(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.1f}" if value >= 100 else f"{value:.2f}"


def with_unit(value: float, measure: Measure) -> str:
    return f"+{value:.1f}%" if measure.is_relative else f"{short_value(value)} µs"
