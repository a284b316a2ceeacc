"""A tab around one table, with a filter box and an export of the rows as shown."""

import pyarrow as pa
from PySide6.QtWidgets import QLineEdit

from viewer.core.export.tables import write_table
from viewer.core.messages import _
from viewer.ui.metrics.tab import Tab
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import plain_label, tool_button
from viewer.ui.widgets.saving import TABLE_FORMATS
from viewer.ui.widgets.table import SortableTable


class TableTab(Tab):
    def __init__(self, state: ViewState, noun: str, filter_hint: str) -> None:
        super().__init__(state)
        self._noun = noun
        self.table, self.count = SortableTable(state.jobs), plain_label()
        self.filter = QLineEdit(placeholderText=filter_hint, clearButtonEnabled=True)
        self.export_button = tool_button(_("Export…"), _("Save the rows as shown, as CSV or Parquet"), self.export)
        self.filter.textChanged.connect(self.table.set_filter)
        self.table.rows_changed.connect(self._count_rows)

    def forget(self) -> None:
        self.table.show_table(pa.table({}), ())

    def export(self) -> None:
        table, rows = self.table.source.table, self.table.source.rows
        self.state.saver.save(
            self, self._noun, TABLE_FORMATS, lambda path, inputs: write_table(path, table.take(rows), inputs)
        )

    def _count_rows(self) -> None:
        self.count.setText(f"{len(self.table.source.rows):,}")
