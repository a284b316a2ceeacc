"""The Tasks tab: a row per task."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from viewer.core.analysis.scope import Scope
from viewer.core.analysis.task_table import task_table
from viewer.core.messages import _
from viewer.core.model.arrays import Ints, no_rows
from viewer.ui.metrics.columns import pipe_columns, task_columns
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.widgets.controls import column, row


class TasksTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "tasks", _("Filter tasks"))
        self._tasks: Ints = no_rows()
        self.setLayout(column(row(self.filter, self.count, self.export_button), self.table, grow=self.table))
        self.table.row_chosen.connect(self._choose)
        self.table.rows_changed.connect(self._follow_selection)
        state.selection_changed.connect(self._follow_selection)
        state.givens_changed.connect(self.invalidate)

    def prepare(self) -> Callable[[Scope], tuple[Ints, pa.Table]]:
        analyses, givens = self.state.current.analyses, self.state.givens

        def work(scope: Scope) -> tuple[Ints, pa.Table]:
            tasks = analyses.records.start_order[scope.tasks[analyses.records.start_order]]
            return tasks, task_table(analyses, tasks, givens)

        return work

    def present(self, result: tuple[Ints, pa.Table]) -> None:
        self._tasks, table = result
        self.table.show_table(table, (*task_columns(self.state.shown.origin_ns), *pipe_columns(table)))

    def forget(self) -> None:
        self._tasks = no_rows()
        super().forget()

    def _choose(self, table_row: int) -> None:
        self.state.select_task(int(self._tasks[table_row]))

    def _follow_selection(self) -> None:
        task = self.state.selection.task
        rows = no_rows() if task is None else np.flatnonzero(self._tasks == task)
        self.table.follow(int(rows[0]) if len(rows) else None)
