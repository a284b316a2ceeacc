"""A table of any length over Arrow columns. Sorting and filtering move only an index, in the background."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from viewer.core.analysis.table_order import visible_rows
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.tables.columns import DURATION, Column
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.widgets.cell_painter import CellPainter
from viewer.ui.widgets.cells import TableModel
from viewer.ui.widgets.copying_view import CopyingTableView

_SAMPLED_NUMBERS, _SAMPLED_TEXTS = 12, 30
_ROWS_SCANNED_AT_ONCE = 20_000


def _extremes(table: pa.Table, columns: dict[int, Column]) -> dict[int, list[str]]:
    """The least and the greatest number of each column, as shown."""
    return {
        place: [column.text(value) for value in pc.min_max(table[column.key]).as_py().values() if value is not None]
        for place, column in columns.items()
    }


class SortableTable(CopyingTableView):
    row_chosen = Signal(int)
    row_activated = Signal(int)
    """Both give the row of the Arrow table, however the view is sorted."""
    rows_changed = Signal()

    def __init__(self, runner: BackgroundRunner, model: type[TableModel] = TableModel) -> None:
        super().__init__(runner)
        self.source = model(self)
        self.show_model(self.source, self.source.lines_at)
        self._cell_painter = CellPainter(self, self.source)
        self._filter, self._is_following = "", False
        self._sorted_by: tuple[str, bool] | None = None
        self.horizontalHeader().setSectionsClickable(True)
        self.horizontalHeader().setSortIndicatorShown(True)
        self.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.selectionModel().currentRowChanged.connect(self._chosen)
        self.activated.connect(self._activated)

    def show_table(self, table: pa.Table, columns: Sequence[Column], *, as_given: bool = False) -> None:
        """Columns that the table lacks are left out, and so are those that hold nothing.

        `as_given` keeps the latter, and forgets how the user sorted the last table.
        """
        keeps_empty, self._sorted_by = as_given or not len(table), None if as_given else self._sorted_by
        filled = {name for name in table.column_names if keeps_empty or table[name].null_count < len(table)}
        self._runner.cancel(self)
        self._apply(table, [column for column in columns if column.key in filled], np.arange(len(table)))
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

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            self._cell_painter.paint(painter, event.rect())

    def focusInEvent(self, event: QFocusEvent) -> None:
        QWidget.focusInEvent(self, event)  # QTableView would make the first row current, and so choose it

    def _sort_by(self, section: int) -> None:
        name = self.source.columns[section].key
        was_descending = self._sorted_by[1] if self._sorted_by and self._sorted_by[0] == name else None
        self._sorted_by = (name, self.source.is_numeric[section] if was_descending is None else not was_descending)
        self._reorder()

    def _reorder(self) -> None:
        table, columns, text, sorted_by = (self.source.table, self.source.columns, self._filter, self._sorted_by)
        searched = [column.key for column in columns]
        sorted_by = sorted_by if sorted_by and sorted_by[0] in searched else None
        self._runner.start(
            self, lambda: visible_rows(table, searched, text, sorted_by), lambda rows: self._apply(table, columns, rows)
        )

    def _apply(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        self.source.show(table, columns, rows)
        name, descending = self._sorted_by or ("", False)
        section = next((place for place, column in enumerate(columns) if column.key == name), -1)
        with QSignalBlocker(self.horizontalHeader()):
            order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
            self.horizontalHeader().setSortIndicator(section, order)
        self.rows_changed.emit()

    def _fit_columns(self) -> None:
        source, width_of = self.source, self.fontMetrics().horizontalAdvance
        # Stretched, a last column of numbers would stand far from the rest of its row.
        self.horizontalHeader().setStretchLastSection(not any(source.is_numeric[-1:]))
        for place, column in enumerate(source.columns):
            count, some = len(source.rows), _SAMPLED_NUMBERS if source.is_numeric[place] else _SAMPLED_TEXTS
            sample = {*range(min(count, some)), *range(0, count, 1 + count // some)}
            widest = max((width_of(text[:80]) for text in set(source.texts(list(sample), place))), default=0)
            if not source.is_numeric[place]:
                widest = min(widest, column.widest_px - 14)
            elif column.unit is DURATION:
                widest = max(widest, width_of("888.8 µs"))
            self.setColumnWidth(place, max(width_of(column.heading), widest) + width_of(source.indent(place)) + 16)

        # A cut would hide a number's unit, so its column has room for any.
        numeric = {place: column for place, column in enumerate(source.columns) if source.is_numeric[place]}
        self._widen(_extremes(source.table.slice(0, _ROWS_SCANNED_AT_ONCE), numeric))
        self._runner.cancel((self, _extremes))
        if len(source.table) > _ROWS_SCANNED_AT_ONCE:
            self._runner.start((self, _extremes), partial(_extremes, source.table, numeric), self._widen)

    def _widen(self, texts: dict[int, list[str]]) -> None:
        width_of = self.fontMetrics().horizontalAdvance
        for place, samples in texts.items():
            self.setColumnWidth(place, max([self.columnWidth(place), *(width_of(text) + 16 for text in samples)]))

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following:
            self.row_chosen.emit(int(self.source.rows[index.row()]))

    def _activated(self, index: QModelIndex) -> None:
        self.row_activated.emit(int(self.source.rows[index.row()]))
