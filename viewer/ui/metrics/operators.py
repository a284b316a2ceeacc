"""The Operators tab: tasks summed up by operator, with a histogram of the chosen one's durations."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg

from viewer.core import units
from viewer.core.analysis.breakdown.operators import duration_histogram, executions_ns
from viewer.core.messages import _
from viewer.core.model.arrays import Floats, Ints
from viewer.core.tables.operators import OPERATORS, SAVING
from viewer.core.tables.spec import Request, Rows
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.preferences.fills import AMOUNT_FILL
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.plots import new_plot, reset_plot


class OperatorsTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, OPERATORS)
        self._plotted: int | None = None
        self._wants_savings = False
        self.histogram = new_plot(self)
        self.histogram.setFixedWidth(260)
        self.histogram.hide()
        self.body.addWidget(self.histogram)
        self.table.row_activated.connect(self._step)
        state.cluster_changed.connect(self._redo_savings)

    def invalidate(self) -> None:
        self._wants_savings = False
        super().invalidate()

    def _redo_savings(self) -> None:
        """Also once the job is summarised, as the other ranks tell a wait from a transfer."""
        super().invalidate()

    def request(self) -> Request:
        """The savings take a replay each, so the table is first shown without them."""
        keys = [column.key for column in OPERATORS.columns if column.key != SAVING or self._wants_savings]
        return replace(super().request(), keys=keys)

    def present(self, result: Rows) -> None:
        if self._wants_savings:
            self.show_rows(result)
            return
        self._plotted, self._wants_savings = None, True
        super().present(result)
        self._redo_savings()
        if len(result.table):
            self.hint.setText(_("Click a row to light its tasks; double-click to step through them."))
        elif self.state.current.part.tasks.span_ns:
            self.hint.setText(_("No timed task is in the range and filter."))
        else:
            self.hint.setText(_("No task is timed."))

    def forget(self) -> None:
        self._wants_savings = False
        self.state.runner.cancel(self.histogram)
        super().forget()

    def follow_selection(self) -> None:
        super().follow_selection()
        table_row = self.selected_row()
        self.histogram.setVisible(table_row is not None)
        if table_row is not None and table_row != self._plotted and self.rows.tasks:
            part, tasks = self.state.current.part, self.rows.tasks[table_row]
            kind = self.rows.table["kind"][table_row].as_py() or ""
            self.state.runner.start(
                self.histogram, lambda: duration_histogram(executions_ns(part, tasks, kind)), self._plot
            )
        self._plotted = table_row

    def _step(self, table_row: int) -> None:
        """To the instance that starts next after the selected one."""
        assert self.rows.tasks is not None
        tasks, start_ns = self.rows.tasks[table_row], self.state.current.part.tasks.start_ns
        if (task := self.state.selection.task) is not None:
            is_later = (start_ns[tasks] > start_ns[task]) | ((start_ns[tasks] == start_ns[task]) & (tasks > task))
            tasks = tasks[is_later] if is_later.any() else tasks
        self.state.select_task(int(tasks[start_ns[tasks].argmin()]))

    def _plot(self, histogram: tuple[Ints, Floats]) -> None:
        counts, edges_ns = histogram
        reset_plot(self.histogram, "", _("executions"))
        self.histogram.addItem(
            pg.BarGraphItem(x0=edges_ns[:-1], x1=edges_ns[1:], height=counts, brush=AMOUNT_FILL, pen=None)
        )
        ticks_ns = np.linspace(edges_ns[0], edges_ns[-1], 7)[1::2].tolist()
        self.histogram.getAxis("bottom").setTicks([[(tick_ns, units.duration(tick_ns)) for tick_ns in ticks_ns]])
