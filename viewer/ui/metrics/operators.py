"""The Operators tab: tasks summed up by operator, with a histogram of the chosen one's durations."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyqtgraph as pg

from viewer.core import units
from viewer.core.analysis.breakdown.operators import duration_histogram, executions_ns
from viewer.core.messages import _
from viewer.core.model.arrays import Floats, Ints
from viewer.core.pages.text import shortened
from viewer.core.tables.operators import OPERATORS, SAVING, with_savings
from viewer.core.tables.spec import Request, Rows
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.plots import Chart, LegendEntry


class OperatorsTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, OPERATORS)
        self._plotted: int | None = None
        self._without_savings: Rows | None = None
        self.histogram = Chart(_("How long each execution took"))
        self._both = self.add_chart(self.histogram, percent=30)
        self._both.want_chart(False)
        self.table.setAccessibleDescription(_("Click a row to light its tasks; double-click to step through them."))
        self.table.row_activated.connect(self._step)
        state.looks_changed.connect(self._replot)
        state.cluster_changed.connect(self._add_savings)  # the other ranks tell a wait from a transfer

    def invalidate(self) -> None:
        self._without_savings = None
        self.state.runner.cancel((self, SAVING))
        super().invalidate()

    def request(self) -> Request:
        """The savings take a replay each, so the table is first shown without them."""
        return replace(super().request(), keys=[column.key for column in OPERATORS.columns if column.key != SAVING])

    def present(self, result: Rows) -> None:
        self._plotted, self._without_savings = None, result
        self.state.runner.cancel(self.histogram)
        super().present(result)
        self._add_savings()
        if len(result.table):
            self.say("")
        elif self.state.current.part.tasks.span_ns:
            self.say(_("No timed task is in the range and filter."))
        else:
            self.say(_("No task is timed."))

    def forget(self) -> None:
        self._without_savings = None
        for key in (self.histogram, (self, SAVING)):
            self.state.runner.cancel(key)
        super().forget()

    def follow_selection(self) -> None:
        super().follow_selection()
        table_row = self.selected_row()
        self._both.want_chart(table_row is not None)
        if table_row is not None and table_row != self._plotted and self.rows.tasks:
            part, tasks = self.state.current.part, self.rows.tasks[table_row]
            kind = self.rows.table["kind"][table_row].as_py() or ""
            self.state.runner.start(
                self.histogram,
                lambda: duration_histogram(executions_ns(part, tasks, kind)),
                partial(self._plot, table_row),
            )
        self._plotted = table_row

    def _add_savings(self) -> None:
        if (rows := self._without_savings) and rows.tasks is not None:
            self.state.runner.start((self, SAVING), partial(with_savings, rows, self.request()), self.show_rows)

    def _replot(self) -> None:
        self._plotted = None
        self.follow_selection()

    def _step(self, table_row: int) -> None:
        """To the instance that starts next after the selected one."""
        assert self.rows.tasks is not None
        tasks, start_ns = self.rows.tasks[table_row], self.state.current.part.tasks.start_ns
        if (task := self.state.selection.task) is not None:
            is_later = (start_ns[tasks] > start_ns[task]) | ((start_ns[tasks] == start_ns[task]) & (tasks > task))
            tasks = tasks[is_later] if is_later.any() else tasks
        self.state.select_task(int(tasks[start_ns[tasks].argmin()]))

    def _plot(self, table_row: int, histogram: tuple[Ints, Floats]) -> None:
        (counts, edges_ns), fill_of = histogram, self.row_fill()
        assert fill_of
        fill, name = fill_of(table_row).name(), shortened(self.title_of(table_row), 24)
        plot = self.histogram.reset(
            "", _("executions"), [LegendEntry(fill, _("{name}, by duration").format(name=name))]
        )
        plot.addItem(pg.BarGraphItem(x0=edges_ns[:-1], x1=edges_ns[1:], height=counts, brush=fill, pen=None))
        plot.getAxis("left").setTicks([[(count, f"{count:,}") for count in (0, int(counts.max()))]])
        ticks_ns = np.linspace(edges_ns[0], edges_ns[-1], 7)[1::2].tolist()
        plot.getAxis("bottom").setTicks([[(tick_ns, units.duration(tick_ns)) for tick_ns in ticks_ns]])
