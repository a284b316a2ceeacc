"""What the heat map and the spread share."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QLabel

from viewer.core.analysis.prose import translated
from viewer.core.tuner.parameters import Measure, Parameter
from viewer.ui.widgets.controls import bold_label, narrow_combo


def parameter_combo(name: str) -> QComboBox:
    combo = narrow_combo(7)
    combo.setAccessibleName(name)
    combo.view().setMinimumWidth(140)
    return combo


def offer(combo: QComboBox, parameters: list[Parameter], chosen: int) -> None:
    with QSignalBlocker(combo):
        combo.clear()
        combo.addItems([translated(parameter.title) for parameter in parameters])
        combo.setCurrentIndex(min(chosen, len(parameters) - 1))
    combo.setEnabled(bool(parameters))


def chart_title() -> QLabel:
    label = bold_label()
    label.setIndent(4)
    return label


def short_value(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.1f}" if value >= 100 else f"{value:.2f}"


def with_unit(value: float, measure: Measure) -> str:
    return f"+{value:.1f}%" if measure.is_relative else f"{short_value(value)} µs"
