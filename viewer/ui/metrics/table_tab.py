"""The tab that shows any declared table, with a filter box and an export of the rows as shown."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyarrow as pa
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from viewer.core import units
from viewer.core.analysis.scope import Scope
from viewer.core.export.tables import write_table
from viewer.core.messages import _
from viewer.core.model.arrays import NONE
from viewer.core.tables.columns import INSTANT, Column, Unit
from viewer.core.tables.spec import PartTable, Request, Rows, TableSpec
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row, tool_button
from viewer.ui.widgets.saving import TABLE_FORMATS
from viewer.ui.widgets.table import SortableTable

NO_ROWS = Rows(pa.table({}))


class TableTab(Tab):
    """A subclass adds what is its own: `controls` to the bar, and a plot or the like to the `body`."""

    def __init__(self, state: ViewState, spec: TableSpec) -> None:
        super().__init__(state)
        self.spec, self.rows = spec, NO_ROWS
        self.chosen_row: int | None = None
        self.table, self.grouping, self.count, self.hint = (
            SortableTable(state.runner),
            narrow_combo(18),
            plain_label(),
            plain_label(),
        )
        self.filter = QLineEdit(placeholderText=_("Filter rows"), clearButtonEnabled=True)
        self.filter.setMaximumWidth(200)
        self.export_button = tool_button(_("Export…"), _("Save the rows as shown"), self.export)
        self.hint.setIndent(10)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.controls = row(self.grouping, self.filter, self.count, self.hint, self.export_button, grow=self.hint)
        self.body, body = row(self.table, grow=self.table, margin=0), QWidget()
        body.setLayout(self.body)
        self.setLayout(column(self.controls, body, grow=body))
        for value, title in spec.groupings.items() if isinstance(spec, PartTable) else ():
            self.grouping.addItem(_(title), str(value))
        self.grouping.setVisible(self.grouping.count() > 0)

        self.grouping.currentIndexChanged.connect(self.invalidate)
        self.filter.textChanged.connect(self.table.set_filter)
        self.table.row_chosen.connect(self.choose)
        self.table.rows_changed.connect(self._count_rows)
        self.table.rows_changed.connect(self.follow_selection)
        state.selection_changed.connect(self.follow_selection)
        state.hints_changed.connect(self.invalidate)

    def request(self) -> Request:
        """What the window asks for, but for the scope, which is worked out in the background."""
        return replace(self.state.table_request(), grouping=self.grouping.currentData() or "", is_interactive=True)

    def prepare(self) -> Callable[[Scope], Any]:
        spec, request, matches = self.spec, self.request(), self.state.filter.matches
        assert isinstance(spec, PartTable)
        request = replace(request, matching_slices=None if matches is None else matches.slice_mask)
        return lambda scope: spec.rows(replace(request, within=scope)) if spec.applies(request.analyses) else NO_ROWS

    def present(self, result: Any) -> None:
        self.chosen_row = None
        self.show_rows(result)

    def show_rows(self, rows: Rows) -> None:
        self.rows = rows
        self.table.show_table(rows.table, list(map(self._on_axis, self.spec.shown_columns(rows))))

    def forget(self) -> None:
        self.rows, self.chosen_row = NO_ROWS, None
        self.table.show_table(NO_ROWS.table, ())

    def export(self) -> None:
        table, rows = self.table.source.table, self.table.source.rows
        self.state.saver.save(
            self, self.spec.name, TABLE_FORMATS, lambda path, inputs: write_table(path, table.take(rows), inputs)
        )

    def choose(self, table_row: int) -> None:
        """Selects what the row stands for."""
        rows, self.chosen_row = self.rows, table_row
        if rows.tasks is not None:
            self.state.select_tasks(rows.tasks[table_row], self.title_of(table_row))
        elif rows.task is not None and rows.task[table_row] != NONE:
            self.state.select_task(int(rows.task[table_row]))
        elif rows.slice is not None and rows.slice[table_row] != NONE:
            self.state.select_slice(int(rows.slice[table_row]))

    def title_of(self, table_row: int) -> str:
        return self.rows.table[0][table_row].as_py() or ""

    def follow_selection(self) -> None:
        if self.rows.tasks is not None or self.rows.task is not None:
            self.table.follow(self.selected_row())

    def selected_row(self) -> int | None:
        """The row that stands for the selection, or has the selected task."""
        rows, selection, chosen = self.rows, self.state.selection, self.chosen_row
        if selection.task is None:
            return chosen if rows.tasks and chosen is not None and selection.is_set(rows.tasks[chosen]) else None
        having = rows.having(selection.task)
        return chosen if chosen in having else next(iter(having), None)

    def _on_axis(self, column: Column) -> Column:
        origin_ns = self.state.shown.origin_ns
        if column.unit is not INSTANT:
            return column
        return replace(column, unit=Unit(INSTANT.name, lambda time_ns: units.instant(time_ns - origin_ns)))

    def _count_rows(self) -> None:
        self.count.setText(f"{len(self.table.source.rows):,}")
