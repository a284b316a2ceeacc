"""Paints a table's cells. Qt would ask the model seven questions about each, and take 200 ms over a full table."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QStaticText, QTextLayout, QTransform
from PySide6.QtWidgets import QTableView

from viewer.ui.widgets.cells import TableModel
from viewer.ui.widgets.controls import fitted

_MARGIN_PX = 3
_SHARE_OF_ROOM_TO_THE_LEFT = {Qt.AlignmentFlag.AlignRight: 1.0, Qt.AlignmentFlag.AlignHCenter: 0.5}


class CellPainter:
    def __init__(self, view: QTableView, model: TableModel) -> None:
        self._view, self._model = view, model
        self._fonts = {False: view.font(), True: QFont(view.font())}
        self._fonts[True].setBold(True)
        self._laid_out = lru_cache(maxsize=4096)(self._lay_out)

    def paint(self, painter: QPainter, area: QRect) -> None:
        view, model, palette = self._view, self._model, self._view.palette()
        rows = _between(view.rowAt(area.top()), view.rowAt(area.bottom()), len(model.rows))
        columns = _between(view.columnAt(area.left()), view.columnAt(area.right()), len(model.columns))
        height_px, tops_px = view.rowHeight(rows.start), [view.rowViewportPosition(row) for row in rows]
        selected = {row for row in rows if view.selectionModel().isSelected(model.index(row, 0))}
        for row, top_px in zip(rows, tops_px, strict=True):
            if row in selected or row % 2:
                stripe = palette.highlight() if row in selected else palette.alternateBase()
                painter.fillRect(0, top_px, view.horizontalHeader().length(), height_px, stripe)

        plain_ink, selected_ink = palette.text().color(), palette.highlightedText().color()
        down_px = (height_px - view.fontMetrics().height()) // 2
        for column in columns:
            left_px, width_px = view.columnViewportPosition(column), view.columnWidth(column)
            room_px, indent = width_px - 2 * _MARGIN_PX, model.indent(column)
            share = _SHARE_OF_ROOM_TO_THE_LEFT.get(model.alignment(column) & Qt.AlignmentFlag.AlignHorizontal_Mask, 0)
            for row, top_px, (text, look) in zip(rows, tops_px, model.cells(rows, column), strict=True):
                if look.fill is not None and row not in selected:
                    painter.fillRect(left_px, top_px, width_px, height_px, look.fill)
                if text:
                    laid_out, used_px, lift_px = self._laid_out(indent, text, room_px, look.is_bold)
                    painter.setFont(self._fonts[look.is_bold])
                    painter.setPen(selected_ink if row in selected else plain_ink if look.ink is None else look.ink)
                    across_px = _MARGIN_PX + round(share * (room_px - used_px))
                    painter.drawStaticText(QPointF(left_px + across_px, top_px + down_px - lift_px), laid_out)

    def _lay_out(self, indent: str, text: str, room_px: int, is_bold: bool) -> tuple[QStaticText, float, int]:
        font = self._fonts[is_bold]
        metrics, one_line = QFontMetrics(font), " ".join(text[:300].splitlines())
        laid_out = QStaticText(indent + fitted(metrics, one_line, room_px - metrics.horizontalAdvance(indent)))
        laid_out.setTextFormat(Qt.TextFormat.PlainText)
        laid_out.prepare(QTransform(), font)
        return laid_out, laid_out.size().width(), 0 if one_line.isascii() else _extra_ascent_px(laid_out.text(), font)


def _extra_ascent_px(text: str, font: QFont) -> int:
    """Chinese comes from a taller font, and would sit below its neighbours' baseline."""
    layout = QTextLayout(text, font)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    return round(line.ascent()) - QFontMetrics(font).ascent()


def _between(first: int, last: int, count: int) -> range:
    """Qt gives -1 for a place beyond the last row or column."""
    return range(count if first < 0 else first, count if last < 0 else last + 1)
