"""The Operators tab: tasks summed up by operator, with a histogram of the chosen one's durations."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyqtgraph as pg
from PySide6.QtWidgets import QSizePolicy, QWidget

from viewer.core import units
from viewer.core.analysis.operators import (
    Grouping,
    Operators,
    duration_histogram,
    executions_ns,
    main_shapes,
    operators_of,
    with_limiters,
)
from viewer.core.analysis.scope import Scope
from viewer.core.cluster.one_rank import waits_by_task_ns
from viewer.core.messages import N_, _
from viewer.core.model.arrays import Floats, Ints
from viewer.core.whatif.savings import SAVING_COLUMN, STEPS_IN_THE_WINDOW, savings_if_twice_as_fast
from viewer.ui.metrics.columns import OPERATOR_COLUMNS, with_shares_apart
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.theme import AMOUNT_FILL
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row
from viewer.ui.widgets.plots import new_plot, reset_plot

_GROUPINGS = {
    N_("By type"): Grouping.TYPE,
    N_("By name"): Grouping.NAME,
    N_("By type and shape"): Grouping.TYPE_AND_SHAPE,
}


class OperatorsTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "operators", _("Filter operators"))
        self._operators: Operators | None = None
        self._chosen: int | None = None
        self.grouping, self.hint, self.histogram = narrow_combo(14), plain_label(), new_plot(self)
        for title in _GROUPINGS:
            self.grouping.addItem(_(title), title)
        self.hint.setIndent(10)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.histogram.setFixedWidth(260)
        self.histogram.hide()
        self.filter.setMaximumWidth(220)
        body = QWidget()
        body.setLayout(row(self.table, self.histogram, grow=self.table, margin=0))
        controls = row(self.grouping, self.filter, self.count, self.hint, self.export_button, grow=self.hint)
        self.setLayout(column(controls, body, grow=body))
        self.grouping.currentIndexChanged.connect(self.invalidate)
        self.table.row_chosen.connect(self._choose)
        self.table.row_activated.connect(self._step)
        self.table.rows_changed.connect(self._follow_selection)
        state.selection_changed.connect(self._follow_selection)
        state.cluster_changed.connect(self._start_savings)

    def prepare(self) -> Callable[[Scope], Operators]:
        analyses, grouping = self.state.current.analyses, _GROUPINGS[self.grouping.currentData()]

        def work(scope: Scope) -> Operators:
            operators = operators_of(analyses, scope, grouping, per_execution=True)
            table = with_limiters(analyses, operators, with_shares_apart(operators.table))
            if grouping is not Grouping.TYPE_AND_SHAPE:
                table = table.append_column("main_shapes", main_shapes(analyses.part, operators))
            return replace(operators, table=table)

        return work

    def present(self, result: Operators) -> None:
        self._operators, self._chosen = result, None
        self.table.show_table(result.table, OPERATOR_COLUMNS)
        self._start_savings()
        empty = (
            _("No timed task is in the range and filter.")
            if self.state.current.part.tasks.span_ns
            else _("No task is timed.")
        )
        self.hint.setText(
            _("Click a row to light its tasks; double-click to step through them.") if len(result.table) else empty
        )

    def forget(self) -> None:
        self._operators = None
        self.state.jobs.cancel(self.histogram)
        self.state.jobs.cancel(savings_if_twice_as_fast)
        super().forget()

    def _start_savings(self) -> None:
        """Again once the job is summarised, as the other ranks tell a wait from a transfer."""
        if not self.state.is_open or (operators := self._operators) is None:
            return
        analyses, cluster = self.state.current.analyses, self.state.cluster

        def work() -> pa.Array:
            waits_ns = waits_by_task_ns(analyses.part, cluster)
            return savings_if_twice_as_fast(analyses, operators, STEPS_IN_THE_WINDOW, waits_ns)

        self.state.jobs.start(savings_if_twice_as_fast, work, self._add_savings)

    def _add_savings(self, savings_ns: pa.Array) -> None:
        """They take a replay each, so the table does not wait for them."""
        assert self._operators is not None
        self.table.show_table(self._operators.table.append_column(SAVING_COLUMN, savings_ns), OPERATOR_COLUMNS)

    def _choose(self, table_row: int) -> None:
        assert self._operators is not None
        self._show_histogram(table_row)
        self.state.select_tasks(
            self._operators.tasks[table_row], self._operators.table["name"][table_row].as_py() or ""
        )

    def _step(self, table_row: int) -> None:
        """To the instance that starts next after the selected one."""
        assert self._operators is not None
        tasks, start_ns = self._operators.tasks[table_row], self.state.current.part.tasks.start_ns
        if (task := self.state.selection.task) is not None:
            is_later = (start_ns[tasks] > start_ns[task]) | ((start_ns[tasks] == start_ns[task]) & (tasks > task))
            tasks = tasks[is_later] if is_later.any() else tasks
        self.state.select_task(int(tasks[start_ns[tasks].argmin()]))

    def _follow_selection(self) -> None:
        operators, selection = self._operators, self.state.selection
        table_row = None
        if operators and selection.task is not None:
            table_row = operators.row_of(selection.task)
        elif operators and self._chosen is not None and selection.is_set(operators.tasks[self._chosen]):
            table_row = self._chosen
        self.table.follow(table_row)
        self._show_histogram(table_row)

    def _show_histogram(self, table_row: int | None) -> None:
        self.histogram.setVisible(table_row is not None)
        if table_row is not None and table_row != self._chosen and self._operators:
            part, tasks = self.state.current.part, self._operators.tasks[table_row]
            self.state.jobs.start(self.histogram, lambda: duration_histogram(executions_ns(part, tasks)), self._plot)
        self._chosen = table_row

    def _plot(self, histogram: tuple[Ints, Floats]) -> None:
        counts, edges_ns = histogram
        reset_plot(self.histogram, "", _("tasks"))
        self.histogram.addItem(
            pg.BarGraphItem(x0=edges_ns[:-1], x1=edges_ns[1:], height=counts, brush=AMOUNT_FILL, pen=None)
        )
        ticks_ns = np.linspace(edges_ns[0], edges_ns[-1], 7)[1::2].tolist()
        self.histogram.getAxis("bottom").setTicks([[(tick_ns, units.duration(tick_ns)) for tick_ns in ticks_ns]])
