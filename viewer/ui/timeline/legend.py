"""What the colours mean, for the timeline and the graph alike."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import fitted
from viewer.ui.widgets.page_view import tooltip

_SWATCH, _GAP = 10, 12


class Legend(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.entries: list[tuple[str, str]] = []
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        state.looks_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.entries = self._state.colouring.legend
        self.setToolTip(tooltip("\n".join(label for _, label in self.entries)) if self.entries else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(canvas_font())
            painter.setPen(QColor(theme().ink))
            x, metrics = float(_GAP), painter.fontMetrics()
            for fill, label in self.entries:
                text = fitted(metrics, label, 130 if fill else 400)
                width = metrics.horizontalAdvance(text)
                if x + _SWATCH + width + _GAP > self.width():
                    painter.drawText(QRectF(x, 0, _GAP, self.height()), Qt.AlignmentFlag.AlignVCenter, "…")
                    break
                if fill:
                    painter.fillRect(QRectF(x, (self.height() - _SWATCH) / 2, _SWATCH, _SWATCH), QColor(fill))
                    x += _SWATCH + 4
                painter.drawText(QRectF(x, 0, width + 2, self.height()), Qt.AlignmentFlag.AlignVCenter, text)
                x += width + _GAP
