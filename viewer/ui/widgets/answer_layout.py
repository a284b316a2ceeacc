"""The layout that the Comparison, Cluster and Sweep views share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QSplitter, QWidget

from viewer.ui.widgets.controls import column
from viewer.ui.widgets.headline import HeadlineStrip
from viewer.ui.widgets.panel import GAP_PX, panels, with_side_pane


def shared_out(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Panels that each take their percentage of the room."""
    splitter = panels(orientation, *(part for part, _percent in parts))
    splitter.setSizes([100 * percent for _part, percent in parts])  # above every minimum, so that they act as shares
    return splitter


def stacked(*parts: QWidget, grow: QWidget) -> QWidget:
    """Panels one above another, of which one takes the room that is left."""
    stack, layout = QWidget(), column(*parts, grow=grow)
    layout.setSpacing(GAP_PX)
    stack.setLayout(layout)
    return stack


def answer_layout(headline: HeadlineStrip, body: QWidget, side: QWidget) -> QBoxLayout:
    """The headline above the body, and beside both a pane of the full height."""
    return column(with_side_pane(stacked(headline, body, grow=body), side))
