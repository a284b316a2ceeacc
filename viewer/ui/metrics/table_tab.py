"""The tab that shows any declared table, in the timeline's colours. Each row leads to what it stands for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QWidget

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.scope import Scope
from viewer.core.export.tables import write_table
from viewer.core.messages import _
from viewer.core.model.arrays import NONE
from viewer.core.tables.columns import INSTANT, Column, Unit
from viewer.core.tables.efficiency import EFFICIENCY
from viewer.core.tables.operators import OPERATORS
from viewer.core.tables.spec import PartTable, Request, Rows, TableSpec
from viewer.core.tables.tasks import TASKS
from viewer.core.workspace.inside import kernels_of_task
from viewer.core.workspace.selection import Selection
from viewer.ui.controllers.moves import go_inside
from viewer.ui.metrics.beside import WithChart
from viewer.ui.metrics.buttons import ChoiceButton, HeaderButton
from viewer.ui.metrics.row_fills import fill_of_row
from viewer.ui.metrics.tab import Tab
from viewer.ui.preferences.theme import canvas_font
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.cells import TableModel
from viewer.ui.widgets.controls import column, faint_label, row
from viewer.ui.widgets.plots import Chart
from viewer.ui.widgets.saving import TABLE_FORMATS
from viewer.ui.widgets.table import SortableTable

NO_ROWS = Rows(pa.table({}))


class TableTab(Tab):
    """A subclass adds what is its own: `buttons` to the header, a chart beside the table, or a line to the `footer`."""

    def __init__(self, state: ViewState, spec: TableSpec, model: type[TableModel] = TableModel) -> None:
        super().__init__(state)
        self.spec, self.rows = spec, NO_ROWS
        self.chosen_row: int | None = None
        self.table, self.count, self.hint = SortableTable(state.runner, model), faint_label(), faint_label(wrap=True)
        self.table.setAccessibleName(_(spec.title))
        self.grouping: ChoiceButton[str] = ChoiceButton("ph.stack", _("What the rows are"))
        self.filter = QLineEdit(placeholderText=_("Filter rows"), clearButtonEnabled=True)
        self.filter.setAccessibleName(_("Filter rows"))
        self.filter_button = HeaderButton("ph.funnel", "", _("Filter rows"))
        self.filter_button.setCheckable(True)
        self.columns_button = HeaderButton("ph.columns", "", _("Choose and sort the columns"))
        self.columns_button.setMenu(self.table.columns_menu)
        self.export_button = HeaderButton(
            "ph.export", _("Export…"), _("Save these rows, with every column"), self.export
        )
        for button in (self.grouping, self.filter_button, self.columns_button, self.export_button):
            self.buttons.addWidget(button)
        self._filter_bar = QWidget()
        self._filter_bar.setLayout(row(self.filter, self.count, grow=self.filter))
        self._filter_bar.hide()
        self.hint.setFont(canvas_font())
        self.hint.setContentsMargins(6, 2, 4, 0)
        self.hint.hide()
        self.footer = column(self.hint)
        self.body = column(self._filter_bar, self.table, self.footer, grow=self.table)
        self.setLayout(self.body)
        self.offer_groupings(spec.groupings if isinstance(spec, PartTable) else {})

        self.grouping.chosen.connect(self.invalidate)
        self.filter_button.toggled.connect(self._show_filter)
        self.filter.textChanged.connect(self.table.set_filter)
        self.table.row_chosen.connect(self.choose)
        self.table.row_activated.connect(self._go_inside)
        self.table.rows_changed.connect(self._count_rows)
        self.table.rows_changed.connect(self.follow_selection)
        state.selection_changed.connect(self.follow_selection)
        state.hints_changed.connect(self.invalidate)
        state.looks_changed.connect(self._recolour)

    def offer_groupings(self, titles: Mapping[str, str]) -> None:
        self.grouping.offer([(str(value), _(title)) for value, title in titles.items()] or [("", "")])
        self.grouping.setVisible(bool(titles))

    def add_chart(self, chart: Chart, percent: int = 45) -> WithChart:
        self.body.insertWidget(1, both := WithChart(self.table, chart, percent), 1)
        return both

    def say(self, remark: str) -> None:
        """Put a line under the table. An empty one takes no room."""
        self.hint.setText(remark)
        self.hint.setVisible(bool(remark))

    def applies(self, analyses: Analyses) -> bool:
        is_of_tasks = self.spec in (OPERATORS, TASKS, EFFICIENCY)
        return self.spec.applies(analyses) and (len(analyses.part.tasks) > 0 or not is_of_tasks)

    def request(self) -> Request:
        """What the window asks for, but for the scope, which is worked out in the background."""
        return replace(self.state.table_request(), grouping=self.grouping.value, is_interactive=True)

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
        self._recolour()
        self.table.show_table(rows.table, list(map(self._on_axis, self.spec.shown_columns(rows))))

    def forget(self) -> None:
        self.rows, self.chosen_row, self.table.source.row_fill = NO_ROWS, None, None
        self.table.show_table(NO_ROWS.table, ())

    def row_fill(self) -> Callable[[int], QColor] | None:
        """The colour of each row, if the rows are tasks."""
        if self.rows.tasks is None and self.rows.task is None:
            return None
        return partial(fill_of_row, self.rows, self.state.current.part, self.state.colouring)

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
            gap = None if rows.gap is None else (int(rows.gap[table_row, 0]), int(rows.gap[table_row, 1]))
            self.state.select(Selection.of_slice(self.state.current.part, int(rows.slice[table_row]), gap))
        elif rows.stretch is not None:
            begin_ns, end_ns = rows.stretch[table_row].tolist()
            self.state.link_followed.emit(replace(self.state.current.whole, time_range=(begin_ns, end_ns)))

    def title_of(self, table_row: int) -> str:
        return self.rows.table[0][table_row].as_py() or ""

    def follow_selection(self) -> None:
        if self.rows.tasks is not None or self.rows.task is not None:
            self.table.follow(self.selected_row())
        elif self.rows.stretch is not None and self.rows.slice is None and self.chosen_row is None:
            time_range = self.state.shown.on_clock(self.state.time_range)
            stretches = enumerate(map(tuple, self.rows.stretch.tolist()))
            self.table.follow(next((place for place, stretch in stretches if stretch == time_range), None))

    def selected_row(self) -> int | None:
        """The row that stands for the selection, or has the selected task."""
        rows, selection, chosen = self.rows, self.state.selection, self.chosen_row
        if selection.task is None:
            return chosen if rows.tasks and chosen is not None and selection.is_set(rows.tasks[chosen]) else None
        having = rows.having(selection.task)
        return chosen if chosen in having else next(iter(having), None)

    def _go_inside(self, table_row: int) -> None:
        rows = self.rows
        tasks = rows.tasks[table_row] if rows.tasks is not None else [] if rows.task is None else [rows.task[table_row]]
        task = int(tasks[0]) if len(tasks) == 1 else NONE
        if task != NONE and kernels_of_task(self.state.current.part, task):
            go_inside(self.state, task)

    def _recolour(self) -> None:
        fill = self.row_fill()
        self.table.source.row_fill = fill and lru_cache(maxsize=1024)(fill)
        self.table.viewport().update()

    def _show_filter(self, is_shown: bool) -> None:
        self._filter_bar.setVisible(is_shown)
        if is_shown:
            self.filter.setFocus()
        else:
            self.filter.clear()

    def _on_axis(self, column: Column) -> Column:
        origin_ns = self.state.shown.origin_ns
        if column.unit is not INSTANT:
            return column
        return replace(column, unit=Unit(INSTANT.name, lambda time_ns: units.instant(time_ns - origin_ns)))

    def _count_rows(self) -> None:
        shown, count = len(self.table.source.rows), len(self.rows.table)
        self.count.setText(_("{shown:,} of {count:,}").format(shown=shown, count=count))
