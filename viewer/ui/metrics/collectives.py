"""The Collectives tab: this rank's waits, and who caused them."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from viewer.core.analysis.scope import Scope
from viewer.core.cluster.records import tasks_of_rows
from viewer.core.cluster.tables import collectives_table
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, Ints, gather, no_rows
from viewer.core.model.columns import take_rows
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.widgets.collective_columns import COLLECTIVE_COLUMNS
from viewer.ui.widgets.controls import column, row


class CollectivesTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "collectives", _("Filter collectives"))
        self._tasks: Ints = no_rows()
        self.setLayout(column(row(self.filter, self.count, self.export_button), self.table, grow=self.table))
        self.table.row_chosen.connect(self._choose)
        self.table.rows_changed.connect(self._follow_selection)
        state.selection_changed.connect(self._follow_selection)
        state.cluster_changed.connect(self.invalidate)

    def prepare(self) -> Callable[[Scope], tuple[Ints, pa.Table]]:
        part, cluster = self.state.current.part, self.state.cluster

        def work(scope: Scope) -> tuple[Ints, pa.Table]:
            if cluster is None:
                return no_rows(), pa.table({})
            rows = np.flatnonzero(cluster.matched.member == cluster.member_named(part.name))
            tasks = tasks_of_rows(part, take_rows(cluster.matched.rows, rows))
            is_shown = gather(scope.tasks, tasks, bool(scope.tasks.all()))
            return tasks[is_shown], collectives_table(cluster, rows[is_shown])

        return work

    def present(self, result: tuple[Ints, pa.Table]) -> None:
        self._tasks, table = result
        self.table.show_table(table, COLLECTIVE_COLUMNS)
        if self.state.cluster is None:
            self.count.setText(_("The ranks are not summarised yet."))

    def forget(self) -> None:
        self._tasks = no_rows()
        super().forget()

    def _choose(self, table_row: int) -> None:
        if self._tasks[table_row] != NONE:
            self.state.select_task(int(self._tasks[table_row]))

    def _follow_selection(self) -> None:
        rows = np.flatnonzero(self._tasks == self.state.selection.task)
        self.table.follow(int(rows[0]) if len(rows) else None)
