"""A table's cells: their text and look, from Arrow columns."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from viewer.core.analysis.prose import translated
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.tables.columns import Column, is_numeric
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.widgets.copying_view import Lines
from viewer.ui.widgets.page_view import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROWS_AT_ONCE = 256
_INDENT = "   "


class CellLook(NamedTuple):
    fill: QColor | None = None
    ink: QColor | None = None
    is_bold: bool = False


class BarPiece(NamedTuple):
    """A stretch of a cell's bar, whose whole length is 1."""

    begin: float
    end: float
    fill: QColor


PLAIN = CellLook()
Wording = Callable[[Column, int, Any], str]
"""A cell's text, from its column, its row in the Arrow table and its value."""


def _lines(table: pa.Table, columns: Sequence[Column], rows: Ints, wording: Wording) -> Lines:
    yield [column.heading for column in columns]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        for row, values in zip(some.tolist(), table.take(some).to_pylist(), strict=True):
            yield [wording(column, row, values[column.key]) for column in columns]


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = pa.table({})
        self.columns: Sequence[Column] = ()
        self.rows: Ints = no_rows()
        """The table's row at each shown row."""
        self.is_numeric: list[bool] = []
        self.extremes: dict[int, tuple[float, float]] = {}
        """The least and the greatest number of each column, by its place."""
        self.row_fill: Callable[[int], QColor] | None = None
        """The colour of a row of the Arrow table. Its first cell gets a swatch of it, and its bars are drawn in it."""
        self.bar_fill = AMOUNT_FILL
        """For the bars of rows that have no colour."""
        self._arrays: list[pa.ChunkedArray] = []

    def show(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        self.beginResetModel()
        self.table, self.columns, self.rows = table, columns, rows
        self._arrays = [table[column.key] for column in columns]
        self.is_numeric = [is_numeric(array.type) for array in self._arrays]
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def wording(self) -> Wording:
        """It keeps what it needs of the model as it is now, so a worker may use it."""
        return lambda column, _row, value: column.text(value)

    def look(self, column: Column, row: int, value: Any) -> CellLook:
        """A cell's look. The arguments are those of a `Wording`."""
        return PLAIN

    def bar(self, shown_row: int, column: int) -> list[BarPiece]:
        """The bar of a cell whose column has bars. It begins at zero, and so goes left for a negative number."""
        ((row, value),) = self._values([shown_row], column)
        least, most = self.extremes.get(column, (0, 0))
        low, high = min(least, 0), max(most, 0)
        if not value or low == high:
            return []
        begin, end = sorted(min(1, max(0, (number - low) / (high - low))) for number in (0, value))
        return [BarPiece(begin, end, self.row_fill(row) if self.row_fill else QColor(self.bar_fill))]

    def texts(self, shown_rows: Sequence[int], column: int) -> list[str]:
        wording = self.wording()
        return [wording(self.columns[column], row, value) for row, value in self._values(shown_rows, column)]

    def text(self, row: int, column: int) -> str:
        return self.texts([row], column)[0]

    def cells(self, shown_rows: Sequence[int], column: int) -> list[tuple[str, CellLook]]:
        wording, spec = self.wording(), self.columns[column]
        values = self._values(shown_rows, column)
        return [(wording(spec, row, value), self.look(spec, row, value)) for row, value in values]

    def _values(self, shown_rows: Sequence[int], column: int) -> list[tuple[int, Any]]:
        array = self._arrays[column]
        return [(row, array[row].as_py()) for row in self.rows[list(shown_rows)].tolist()]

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
            return tooltip(translated(column.meaning or column.title))
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self.alignment(section)
        return self.indent(section) + column.heading if role == Qt.ItemDataRole.DisplayRole else None

    def alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.is_numeric[column] else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter
