"""A table of any length over Arrow columns. Sorting and filtering move only an index, in the background."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from viewer.core.analysis.table_order import visible_rows
from viewer.core.messages import _
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.tables.columns import DURATION, Column
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.widgets.cell_painter import LONGEST_BAR_PX, MARGIN_PX, SHORTEST_BAR_PX, SWATCH_PX, CellPainter
from viewer.ui.widgets.cells import TableModel
from viewer.ui.widgets.column_layout import ColumnWidths, shared_out, shown_places
from viewer.ui.widgets.controls import menu_text
from viewer.ui.widgets.copying_view import CopyingTableView

_SAMPLED_NUMBERS, _SAMPLED_TEXTS = 12, 30
_ROWS_SCANNED_AT_ONCE = 20_000
_SHORTEST_NAME_PX, _WIDEST_CLASS_PX = 90, 112


def _extremes(table: pa.Table, keys: dict[int, str]) -> dict[int, tuple[float, float]]:
    """The least and the greatest number of each of these columns, if it holds any."""
    found = {place: pc.min_max(table[key]).as_py() for place, key in keys.items()}
    return {place: (ends["min"], ends["max"]) for place, ends in found.items() if ends["min"] is not None}


class SortableTable(CopyingTableView):
    row_chosen = Signal(int)
    row_activated = Signal(int)
    """Both give the row of the Arrow table, however the view is sorted."""
    rows_changed = Signal()

    def __init__(
        self, runner: BackgroundRunner, model: type[TableModel] = TableModel, *, is_sortable: bool = True
    ) -> None:
        super().__init__(runner)
        self.source = model(self)
        self.show_model(self.source, self.source.lines_at)
        self._cell_painter = CellPainter(self, self.source)
        self._filter, self._is_following = "", False
        self._sorted_by: tuple[str, bool] | None = None
        self._text_widths_px: list[int] = []
        self._widths: list[ColumnWidths] = []
        self._laid_out_for_px = 0
        self._asked: dict[str, bool] = {}
        """Whether the user wants to see a column, by its key."""
        self.columns_menu, self._sorting_menu = QMenu(_("Columns"), self), QMenu(_("Sort By"), self)
        self.columns_menu.aboutToShow.connect(self._fill_menu)
        self.horizontalHeader().setSectionsClickable(is_sortable)
        self.horizontalHeader().setSortIndicatorShown(is_sortable)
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
        self._widths = []
        self._apply(table, [column for column in columns if column.key in filled], np.arange(len(table)))
        self._measure_columns()
        if self._sorted_by or self._filter:
            self._reorder()

    def show_column(self, key: str, is_shown: bool = True) -> None:
        """Show or hide a column, whatever room there is."""
        self._asked[key] = is_shown
        self._lay_out_columns()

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

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._widths and self.width() != self._laid_out_for_px:
            self._lay_out_columns()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.columns_menu.popup(event.globalPos())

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

    def _measure_columns(self) -> None:
        source, width_of = self.source, self.fontMetrics().horizontalAdvance
        source.extremes, self._text_widths_px = {}, []
        for place, column in enumerate(source.columns):
            count, some = len(source.rows), _SAMPLED_NUMBERS if source.is_numeric[place] else _SAMPLED_TEXTS
            sample = {*range(min(count, some)), *range(0, count, 1 + count // some)}
            texts = {*source.texts(list(sample), place), "888.8 µs" if column.unit is DURATION else ""}
            self._text_widths_px.append(max(width_of(text[:80]) for text in texts))

        # A cut would hide a number's unit, so its column has room for any.
        numeric = {place: column.key for place, column in enumerate(source.columns) if source.is_numeric[place]}
        self._take_extremes(_extremes(source.table.slice(0, _ROWS_SCANNED_AT_ONCE), numeric))
        self._runner.cancel((self, _extremes))
        if len(source.table) > _ROWS_SCANNED_AT_ONCE:
            self._runner.start((self, _extremes), partial(_extremes, source.table, numeric), self._take_extremes)

    def _take_extremes(self, extremes: dict[int, tuple[float, float]]) -> None:
        source, width_of = self.source, self.fontMetrics().horizontalAdvance
        source.extremes = extremes
        for place, ends in extremes.items():
            widest_px = max(width_of(source.columns[place].text(value)) for value in ends)
            self._text_widths_px[place] = max(self._text_widths_px[place], widest_px)
        self._cell_painter.number_widths_px = dict(enumerate(self._text_widths_px))
        self._widths = list(map(self._widths_of, range(len(source.columns))))
        self._lay_out_columns()

    def _widths_of(self, place: int) -> ColumnWidths:
        source, width_of = self.source, self.fontMetrics().horizontalAdvance
        column, text_px = source.columns[place], self._text_widths_px[place]
        if not source.is_numeric[place]:
            shortest_px = _WIDEST_CLASS_PX if column.has_class else _SHORTEST_NAME_PX
            cells_px = min(text_px, column.widest_px, shortest_px), min(text_px, column.widest_px)
        elif column.has_bar:
            cells_px = text_px + SHORTEST_BAR_PX, text_px + (SHORTEST_BAR_PX + LONGEST_BAR_PX) // 2
        else:
            cells_px = text_px, text_px
        around_px = 2 * MARGIN_PX + 4 + width_of(source.indent(place))
        around_px += SWATCH_PX if source.row_fill and not place else 0
        return ColumnWidths(*(max(width_of(column.heading), cell_px) + around_px for cell_px in cells_px))

    def _lay_out_columns(self) -> None:
        # The scroll bar's room is always kept, or the columns would jump as it comes and goes.
        room_px = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width()
        self._laid_out_for_px = self.width()
        shown = shown_places(self.source.columns, self._widths, self._asked, room_px)
        self.horizontalHeader().setStretchLastSection(False)
        for place in range(len(self.source.columns)):
            self.setColumnHidden(place, place not in shown)
        for place, width_px in zip(shown, shared_out([self._widths[place] for place in shown], room_px), strict=True):
            self.setColumnWidth(place, width_px)
        # Stretched, a last column of numbers would stand far from the rest of its row.
        self.horizontalHeader().setStretchLastSection(bool(shown) and not self.source.is_numeric[shown[-1]])
        self.viewport().update()

    def _fill_menu(self) -> None:
        menu, sorting = self.columns_menu, self._sorting_menu
        menu.clear()
        sorting.clear()
        if self.horizontalHeader().sectionsClickable():
            menu.addMenu(sorting)
        menu.addAction(_("Usual Columns"), self._forget_asked).setEnabled(bool(self._asked))
        menu.addSeparator()
        for place, column in enumerate(self.source.columns):
            is_shown = not self.isColumnHidden(place)
            action = menu.addAction(menu_text(column.heading), partial(self.show_column, column.key, not is_shown))
            action.setCheckable(True)
            action.setChecked(is_shown)
            action.setEnabled(place > 0)  # the first says what a row is
            if is_shown:
                sorting.addAction(menu_text(column.heading), partial(self._sort_by, place))

    def _forget_asked(self) -> None:
        self._asked = {}
        self._lay_out_columns()

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following:
            self.row_chosen.emit(int(self.source.rows[index.row()]))

    def _activated(self, index: QModelIndex) -> None:
        self.row_activated.emit(int(self.source.rows[index.row()]))
