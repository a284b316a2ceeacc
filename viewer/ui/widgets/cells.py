"""A table's cells: their text and look, from Arrow columns, and how they are painted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from viewer.core.model.arrays import Ints, no_rows
from viewer.ui.widgets.controls import fitted
from viewer.ui.widgets.copying_view import Lines
from viewer.ui.widgets.page_view import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROWS_AT_ONCE = 256
_INDENT, _MARGIN_PX = "   ", 3
_SELECTED, _ONE_LINE = QStyle.StateFlag.State_Selected, Qt.TextFlag.TextSingleLine.value


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    show: Callable[[Any], str] = str
    """Turns a value that is not null into text."""
    tip: str = ""
    widest_px: int = 150


class CellLook(NamedTuple):
    fill: QColor | None = None
    ink: QColor | None = None
    is_bold: bool = False


PLAIN = CellLook()
Wording = Callable[[Column, int, Any], str]
"""A cell's text, from its column, its row in the Arrow table and its value."""


def _lines(table: pa.Table, columns: Sequence[Column], rows: Ints, wording: Wording) -> Lines:
    yield [column.title for column in columns]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        for row, values in zip(some.tolist(), table.take(some).to_pylist(), strict=True):
            yield [wording(column, row, values[column.name]) for column in columns]


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = pa.table({})
        self.columns: Sequence[Column] = ()
        self.rows: Ints = no_rows()
        """The table's row at each shown row."""
        self.is_numeric: list[bool] = []
        self.alignments: list[int] = []
        self._arrays: list[pa.ChunkedArray] = []

    def show(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        self.beginResetModel()
        self.table, self.columns, self.rows = table, columns, rows
        self._arrays = [table[column.name] for column in columns]
        self.is_numeric = [pa.types.is_integer(own.type) or pa.types.is_floating(own.type) for own in self._arrays]
        self.alignments = [self._alignment(place).value for place in range(len(columns))]
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def wording(self) -> Wording:
        """It keeps what it needs of the model as it is now, so a worker may use it."""
        return lambda column, _row, value: "" if value is None else column.show(value)

    def value(self, row: int, column: int) -> Any:
        return self._arrays[column][int(self.rows[row])].as_py()

    def text(self, row: int, column: int) -> str:
        return self.wording()(self.columns[column], int(self.rows[row]), self.value(row, column))

    def look(self, row: int, column: int) -> CellLook:
        return PLAIN

    def lines_at(self, places: Ints) -> Lines:
        return _lines(self.table, self.columns, self.rows[places], self.wording())

    def indent(self, column: int) -> str:
        """Text keeps left and numbers keep right, so text after a number would touch it."""
        return _INDENT if column and self.is_numeric[column - 1] and not self.is_numeric[column] else ""

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if index.isValid() and role == Qt.ItemDataRole.DisplayRole:
            return self.text(index.row(), index.column())
        if index.isValid() and role == Qt.ItemDataRole.ToolTipRole and not self.is_numeric[index.column()]:
            return tooltip(self.text(index.row(), index.column()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.columns):
            return None
        column = self.columns[section]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(column.tip or column.title)
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self.alignments[section]
        return self.indent(section) + column.title if role == Qt.ItemDataRole.DisplayRole else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.is_numeric[column] else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class CellPainter(QStyledItemDelegate):
    """Qt's own asks the model seven questions about each cell, which makes a full table take 150 ms to paint."""

    def __init__(self, model: TableModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model

    def shown_text(self, row: int, column: int, metrics: QFontMetrics, width_px: int) -> str:
        indent = self._model.indent(column)
        room_px = width_px - metrics.horizontalAdvance(indent) if indent else width_px
        return indent + fitted(metrics, self._model.text(row, column), room_px)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, column, rect, font = index.row(), index.column(), option.rect, option.font
        fill, ink, is_bold = self._model.look(row, column)
        if _SELECTED in option.state:
            fill, ink = option.palette.highlight().color(), option.palette.highlightedText().color()
        if fill is not None:
            painter.fillRect(rect, fill)
        if is_bold:
            font = QFont(font)
            font.setBold(True)
        painter.setFont(font)
        painter.setPen(option.palette.text().color() if ink is None else ink)
        inside = rect.adjusted(_MARGIN_PX, 0, -_MARGIN_PX, 0)
        text = self.shown_text(row, column, painter.fontMetrics(), inside.width())
        painter.drawText(inside, self._model.alignments[column] | _ONE_LINE, text)
