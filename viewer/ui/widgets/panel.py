"""The rounded box that everything in a view stands in."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLayout, QSplitter, QWidget

from viewer.ui.widgets.controls import bold_label, column, row

GAP_PX = 8
"""Between panels, and around them."""
SIDE_PX = 340
LEAST_LOWER_SHARE = 0.34
"""Of a trace's height, for the panes under the timeline."""
_SIDE_SHARE, _LEAST_SIDE_PX, _MOST_SIDE_PX = 0.23, 320, 460


class Panel(QFrame):
    """A box around `body`. With a title, it has a header, in which `controls` follow the title and None is a spring."""

    def __init__(self, body: QWidget, title: str = "", *controls: QWidget | QLayout | None) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.title = bold_label(title)
        header = row(self.title, *(controls or [None]))
        header.setContentsMargins(8, 3, 2, 3)
        self.setLayout(column(*[header] if title else [], body, grow=body, margin=3))


def panels(orientation: Qt.Orientation, *parts: QWidget) -> QSplitter:
    """Panels side by side or one above another, with a gap that can be dragged."""
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=GAP_PX)
    for part in parts:
        splitter.addWidget(part)
    return splitter


def side_px_in(width_px: int) -> int:
    """The width of a trace's side pane."""
    return min(max(_LEAST_SIDE_PX, round(_SIDE_SHARE * width_px)), _MOST_SIDE_PX)


def with_side_pane(main: QWidget, side: QWidget) -> QSplitter:
    splitter = panels(Qt.Orientation.Horizontal, main, side)
    splitter.setStretchFactor(0, 1)
    splitter.setSizes([1, SIDE_PX])
    return splitter
