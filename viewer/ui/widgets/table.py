"""A table of any length over Arrow columns. Sorting and filtering move only an index, in the background."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import (
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from viewer.core import units
from viewer.core.analysis.table_order import visible_rows
from viewer.core.model.arrays import Ints, no_rows
from viewer.ui.jobs import Jobs
from viewer.ui.widgets.controls import fitted
from viewer.ui.widgets.copying_view import CopyingTableView, Lines
from viewer.ui.widgets.page_view import tooltip

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_SAMPLE_ROWS, _ROWS_AT_ONCE = 30, 256
_INDENT = "   "


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    show: Callable[[Any], str] = str
    """Turns a value that is not null into text."""
    tip: str = ""
    widest_px: int = 150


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

    def show(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        self.beginResetModel()
        self.table, self.columns, self.rows = table, columns, rows
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def wording(self) -> Wording:
        """It keeps what it needs of the model as it is now, so a worker may use it."""
        return lambda column, _row, value: "" if value is None else column.show(value)

    def text(self, row: int, column: int) -> str:
        shown, source_row = self.columns[column], int(self.rows[row])
        return self.wording()(shown, source_row, self.table[shown.name][source_row].as_py())

    def lines_at(self, places: Ints) -> Lines:
        return _lines(self.table, self.columns, self.rows[places], self.wording())

    def is_numeric(self, column: int) -> bool:
        kind = self.table.schema.field(self.columns[column].name).type
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))

    def indent(self, column: int) -> str:
        """Text keeps left and numbers keep right, so text after a number would touch it."""
        return _INDENT if column and self.is_numeric(column - 1) and not self.is_numeric(column) else ""

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not index.isValid():
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return self.text(index.row(), index.column())
        if role == Qt.ItemDataRole.ToolTipRole and not self.is_numeric(index.column()):
            return tooltip(self.text(index.row(), index.column()))
        return self._alignment(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or not 0 <= section < len(self.columns):
            return None
        column = self.columns[section]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(column.tip or column.title)
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return self._alignment(section)
        return self.indent(section) + column.title if role == Qt.ItemDataRole.DisplayRole else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        side = Qt.AlignmentFlag.AlignRight if self.is_numeric(column) else Qt.AlignmentFlag.AlignLeft
        return side | Qt.AlignmentFlag.AlignVCenter


class _NameDelegate(QStyledItemDelegate):
    def __init__(self, model: TableModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        indent = self._model.indent(index.column())
        room_px = option.rect.width() - 8 - option.fontMetrics.horizontalAdvance(indent)
        option.text = indent + fitted(option.fontMetrics, option.text, room_px)


def _extremes(values: pa.ChunkedArray) -> list[float]:
    return [value for value in pc.min_max(values).as_py().values() if value is not None]


class SortableTable(CopyingTableView):
    row_chosen = Signal(int)
    row_activated = Signal(int)
    """Both give the row of the Arrow table, however the view is sorted."""
    rows_changed = Signal()

    def __init__(self, jobs: Jobs, model: type[TableModel] = TableModel) -> None:
        super().__init__(jobs)
        self.source = model(self)
        self.show_model(self.source, self.source.lines_at)
        self.setAlternatingRowColors(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._names = _NameDelegate(self.source, self)
        self._filter, self._is_following = "", False
        self._sorted_by: tuple[str, bool] | None = None
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().setSortIndicatorShown(True)
        self.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.selectionModel().currentRowChanged.connect(self._chosen)
        self.activated.connect(self._activated)

    def show_table(self, table: pa.Table, columns: Sequence[Column]) -> None:
        """Columns that the table lacks, or that hold nothing, are left out."""
        filled = {name for name in table.column_names if not len(table) or table[name].null_count < len(table)}
        self._jobs.cancel(self)
        self._apply(table, [column for column in columns if column.name in filled], np.arange(len(table)))
        self._fit_columns()
        if self._sorted_by or self._filter:
            self._reorder()

    def set_filter(self, text: str) -> None:
        self._filter = text
        self._reorder()

    def follow(self, row: int | None) -> None:
        """Show a row of the Arrow table as selected, without telling anyone."""
        places = np.flatnonzero(self.source.rows == row) if row is not None else no_rows()
        self._is_following = True
        if not len(places):
            self.selectionModel().clear()
        elif self.currentIndex().row() != places[0]:
            self.setCurrentIndex(self.source.index(int(places[0]), max(0, self.columnAt(0))))
        self._is_following = False

    def focusInEvent(self, event: QFocusEvent) -> None:
        QWidget.focusInEvent(self, event)  # QTableView would make the first row current, and so choose it

    def _sort_by(self, section: int) -> None:
        name = self.source.columns[section].name
        was_descending = self._sorted_by[1] if self._sorted_by and self._sorted_by[0] == name else None
        self._sorted_by = (name, self.source.is_numeric(section) if was_descending is None else not was_descending)
        self._reorder()

    def _reorder(self) -> None:
        table, columns, text, sorted_by = (self.source.table, self.source.columns, self._filter, self._sorted_by)
        searched = [column.name for column in columns]
        sorted_by = sorted_by if sorted_by and sorted_by[0] in searched else None
        self._jobs.start(
            self, lambda: visible_rows(table, searched, text, sorted_by), lambda rows: self._apply(table, columns, rows)
        )

    def _apply(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        self.source.show(table, columns, rows)
        name, descending = self._sorted_by or ("", False)
        section = next((place for place, column in enumerate(columns) if column.name == name), -1)
        with QSignalBlocker(self.horizontalHeader()):
            order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
            self.horizontalHeader().setSortIndicator(section, order)
        self.rows_changed.emit()

    def _fit_columns(self) -> None:
        width_of, count = self.fontMetrics().horizontalAdvance, len(self.source.rows)
        sample = {*range(min(count, _SAMPLE_ROWS)), *range(0, count, 1 + count // _SAMPLE_ROWS)}
        for place, column in enumerate(self.source.columns):
            widest = max((width_of(self.source.text(row, place)[:80]) for row in sample), default=0)
            if self.source.is_numeric(place):  # a cut would hide the unit, so it has room for any digits
                extremes = [column.show(value) for value in _extremes(self.source.table[column.name])]
                widest = max([widest, *map(width_of, extremes), width_of("888.8 µs") * (column.show is units.duration)])
            else:
                widest = min(widest, column.widest_px - 14)
            self.setColumnWidth(place, max(width_of(column.title), widest) + width_of(self.source.indent(place)) + 16)
            self.setItemDelegateForColumn(place, self.itemDelegate() if self.source.is_numeric(place) else self._names)

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following:
            self.row_chosen.emit(int(self.source.rows[index.row()]))

    def _activated(self, index: QModelIndex) -> None:
        self.row_activated.emit(int(self.source.rows[index.row()]))
