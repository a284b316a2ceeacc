"""Paints a table's cells. Qt would ask the model seven questions about each, and take 200 ms over a full table."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QStaticText, QTextLayout, QTransform
from PySide6.QtWidgets import QTableView

from viewer.core.tables.columns import class_of
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.widgets.cells import TableModel
from viewer.ui.widgets.controls import fitted

MARGIN_PX, SWATCH_PX = 5, 15
"""At each side of a cell; and for a swatch with the gap after it."""
SHORTEST_BAR_PX, LONGEST_BAR_PX = 44, 110
_BAR_HEIGHT_PX, _BAR_GAP_PX, _SELECTED_ALPHA = 8, 8, 48
_SHARE_OF_ROOM_TO_THE_LEFT = {Qt.AlignmentFlag.AlignRight: 1.0, Qt.AlignmentFlag.AlignHCenter: 0.5}


class CellPainter:
    def __init__(self, view: QTableView, model: TableModel) -> None:
        self._view, self._model = view, model
        self._fonts = {False: view.font(), True: QFont(view.font())}
        self._fonts[True].setBold(True)
        self.number_widths_px: dict[int, int] = {}
        """Of each column's widest number, beside which its bars end."""
        self._laid_out = lru_cache(maxsize=4096)(self._lay_out)

    def paint(self, painter: QPainter, area: QRect) -> None:
        view, model = self._view, self._model
        rows = _between(view.rowAt(area.top()), view.rowAt(area.bottom()), len(model.rows))
        columns = _between(view.columnAt(area.left()), view.columnAt(area.right()), len(model.columns))
        height_px, tops_px = view.rowHeight(rows.start), [view.rowViewportPosition(row) for row in rows]
        selected = {row for row in rows if view.selectionModel().isSelected(model.index(row, 0))}
        across_px, rule = view.viewport().width(), QColor(theme().stripe)
        for row, top_px in zip(rows, tops_px, strict=True):
            if row in selected:
                painter.fillRect(0, top_px, across_px, height_px, translucent(theme().accent, _SELECTED_ALPHA))
            else:
                painter.fillRect(0, top_px + height_px - 1, across_px, 1, rule)

        plain_ink, down_px = view.palette().text().color(), (height_px - view.fontMetrics().height()) // 2
        for column in (column for column in columns if not view.isColumnHidden(column)):
            left_px, width_px = view.columnViewportPosition(column), view.columnWidth(column)
            swatch_px = SWATCH_PX if model.row_fill and not column else 0
            has_class = model.columns[column].has_class
            room_px, indent = width_px - 2 * MARGIN_PX - swatch_px, model.indent(column)
            share = _SHARE_OF_ROOM_TO_THE_LEFT.get(model.alignment(column) & Qt.AlignmentFlag.AlignHorizontal_Mask, 0)
            for row, top_px, (text, look) in zip(rows, tops_px, model.cells(rows, column), strict=True):
                if look.fill is not None and row not in selected:
                    painter.fillRect(left_px, top_px, width_px, height_px, look.fill)
                if model.row_fill and not column:
                    swatch = QRectF(left_px + MARGIN_PX, top_px + height_px // 2 - 4, 9, 9)
                    _fill_rounded(painter, swatch, model.row_fill(int(model.rows[row])), 2)
                if text and model.columns[column].has_bar:
                    self._paint_bar(painter, row, column, QRectF(left_px + MARGIN_PX, top_px, room_px, height_px))
                if text:
                    laid_out, used_px, lift_px = self._laid_out(indent, text, room_px, look.is_bold, has_class)
                    painter.setFont(self._fonts[look.is_bold])
                    painter.setPen(plain_ink if row in selected or look.ink is None else look.ink)
                    text_px = left_px + MARGIN_PX + swatch_px + round(share * (room_px - used_px))
                    painter.drawStaticText(QPointF(text_px, top_px + down_px - lift_px), laid_out)

    def _paint_bar(self, painter: QPainter, row: int, column: int, cell: QRectF) -> None:
        right_px = cell.right() - self.number_widths_px.get(column, 0) - _BAR_GAP_PX
        length_px = min(LONGEST_BAR_PX, right_px - cell.left())
        if length_px <= 0:
            return
        track = QRectF(right_px - length_px, round(cell.center().y() - _BAR_HEIGHT_PX / 2), length_px, _BAR_HEIGHT_PX)
        _fill_rounded(painter, track, translucent(theme().line, 110), 3)
        for begin, end, fill in self._model.bar(row, column):
            left_px, width_px = track.left() + begin * length_px, max(1.5, (end - begin) * length_px)
            _fill_rounded(painter, QRectF(left_px, track.top(), width_px, _BAR_HEIGHT_PX), fill, 3)

    def _lay_out(
        self, indent: str, text: str, room_px: int, is_bold: bool, has_class: bool
    ) -> tuple[QStaticText, float, int]:
        font = self._fonts[is_bold]
        metrics, one_line = QFontMetrics(font), " ".join(text[:300].splitlines())
        if has_class and metrics.horizontalAdvance(indent + one_line) > room_px:
            one_line = class_of(one_line)
        laid_out = QStaticText(indent + fitted(metrics, one_line, room_px - metrics.horizontalAdvance(indent)))
        laid_out.setTextFormat(Qt.TextFormat.PlainText)
        laid_out.prepare(QTransform(), font)
        return laid_out, laid_out.size().width(), 0 if one_line.isascii() else _extra_ascent_px(laid_out.text(), font)


def _fill_rounded(painter: QPainter, rect: QRectF, fill: QColor, radius_px: int) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(rect, radius_px, radius_px)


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
