"""A table or a page, with a chart beside it where there is room."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QWidget

from viewer.ui.widgets.plots import Chart

_LEAST_WIDTH_PX = 720


class WithChart(QWidget):
    def __init__(self, main: QWidget, chart: Chart, chart_percent: int = 45) -> None:
        super().__init__()
        self._chart, self._is_wanted = chart, True
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget, percent in ((main, 100 - chart_percent), (chart, chart_percent)):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            layout.addWidget(widget, percent)

    def want_chart(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        self._chart.setVisible(is_wanted and self.width() >= _LEAST_WIDTH_PX)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.want_chart(self._is_wanted)
