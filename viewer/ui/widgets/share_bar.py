"""The headline's bar: pieces that add up to the whole, each with its label and a link to its cause."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from viewer.core.pages.page import Share
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.widgets.page_view import tooltip

_BAR_PX, _LINE_PX, _BETWEEN_PX, _THINNEST_PX, _SWATCH_PX = 16, 20, 2, 3, 9


class _Piece(QAbstractButton):
    def __init__(self, share: Share, parent: QWidget) -> None:
        super().__init__(parent)
        self.share = share
        self.setText(f"{share.label} {share.percent}")
        self.setAccessibleName(self.text())
        self.setToolTip(tooltip(f"{share.label}: {share.amount} ({share.percent})"))
        leads = share.leads_to is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if leads else Qt.CursorShape.ArrowCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if leads else Qt.FocusPolicy.NoFocus)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme().ink) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme().palette[self.share.hue]))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3)


class ShareBar(QWidget):
    followed = Signal(object)  # the piece's Destination

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[_Piece] = []
        self.setFont(canvas_font(12))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_shares(self, shares: tuple[Share, ...]) -> None:
        if shares == tuple(piece.share for piece in self.pieces):
            return
        for piece in self.pieces:
            piece.hide()
            piece.deleteLater()
        self.pieces = [_Piece(share, self) for share in shares]
        for piece in self.pieces:
            piece.clicked.connect(self._follow)
            piece.show()
        self._place()

    def sizeHint(self) -> QSize:
        return QSize(200, _BAR_PX + _LINE_PX * (1 + max((line for line, _x in self._labels()), default=0)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for piece, (line, x) in zip(self.pieces, self._labels(), strict=True):
                top = _BAR_PX + line * _LINE_PX + 2
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme().palette[piece.share.hue]))
                painter.drawRoundedRect(QRectF(x, top + (_LINE_PX - _SWATCH_PX) / 2, _SWATCH_PX, _SWATCH_PX), 2, 2)
                painter.setPen(QColor(theme().ink))
                place = QRectF(x + _SWATCH_PX + 4, top, self.width(), _LINE_PX)
                painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, piece.text())

    def _place(self) -> None:
        room_px = self.width() - (_BETWEEN_PX + _THINNEST_PX) * len(self.pieces) + _BETWEEN_PX
        left = 0.0
        for piece in self.pieces:
            width = _THINNEST_PX + piece.share.fraction * room_px
            piece.setGeometry(round(left), 0, round(left + width) - round(left), _BAR_PX)
            left += width + _BETWEEN_PX
        self.updateGeometry()
        self.update()

    def _labels(self) -> list[tuple[int, int]]:
        """Each label's line and left edge: under its piece if there is room, or else as near as the others let it."""
        widths = [self.fontMetrics().horizontalAdvance(piece.text()) + _SWATCH_PX + 16 for piece in self.pieces]
        places, line, left = [], 0, 0
        for number, (piece, width) in enumerate(zip(self.pieces, widths, strict=True)):
            if left and left + width > self.width() + 12:
                line, left = line + 1, 0
            left = max(left, min(piece.x(), self.width() + 12 - sum(widths[number:])) if line == 0 else 0)
            places.append((line, left))
            left += width
        return places

    def _follow(self) -> None:
        piece = self.sender()
        if isinstance(piece, _Piece) and piece.share.leads_to is not None:
            self.followed.emit(piece.share.leads_to)
