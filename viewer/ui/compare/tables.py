"""The comparison's tables. Choosing a row lights its tasks in both timelines."""

from functools import partial

import pyarrow as pa
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from viewer.core.compare.operators import OperatorChanges
from viewer.core.export.comparison import operator_document
from viewer.core.messages import Message, _
from viewer.core.pages.comparison import change_in_words, spread_in_words, standing_in_words
from viewer.core.pages.comparison_answer import count_in_words, rows_title
from viewer.core.pages.comparison_verdict import cause_name
from viewer.core.pages.graph_changes import write_graph_changes
from viewer.core.pages.page import Page
from viewer.core.tables.columns import COUNT, DIFFERENCE, DURATION, TEXT, Column, Unit
from viewer.ui.compare.state import ComparisonState
from viewer.ui.widgets.controls import show_tab
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.table import SortableTable

_MEAN_COUNT = Unit(COUNT.name, count_in_words)
_CHANGE = Unit("fraction", lambda fraction: f"{fraction:+,.1%}".replace("-", "−") if fraction else "0")
_TIMES = (
    Column("delta_ns", Message("Difference"), DIFFERENCE, is_main=True),
    Column("base_ns", Message("Base"), DURATION, is_main=True),
    Column("new_ns", Message("New"), DURATION, is_main=True),
)
_CAUSE_COLUMNS = (Column("name", Message("Cause"), Unit(TEXT.name, cause_name), widest_px=260, is_main=True), *_TIMES)
_OPERATOR_COLUMNS = (
    Column("name", Message("Operator"), widest_px=150, is_main=True),
    *_TIMES,
    Column("change", Message("Change")),
    Column("base_count", Message("Base count"), _MEAN_COUNT),
    Column("new_count", Message("New count"), _MEAN_COUNT),
    Column("base_executions", Message("Base executions"), _MEAN_COUNT, Message("A task may run on many cores")),
    Column("new_executions", Message("New executions"), _MEAN_COUNT, Message("A task may run on many cores")),
    Column("base_mean_ns", Message("Base mean"), DURATION, Message("Of one execution")),
    Column("new_mean_ns", Message("New mean"), DURATION, Message("Of one execution")),
    Column(
        "by_count_ns", Message("By count"), DIFFERENCE, Message("The difference if each task took as long as before")
    ),
    Column("by_speed_ns", Message("By speed"), DIFFERENCE, Message("The rest of the difference")),
)
_GROUP_COLUMNS = (
    Column("name", Message("Name"), Unit(TEXT.name, cause_name), widest_px=260, is_main=True),
    *_TIMES,
    Column("change", Message("Change")),
    Column("base_count", Message("Base count"), _MEAN_COUNT),
    Column("new_count", Message("New count"), _MEAN_COUNT),
)
_RUN_COLUMNS = (
    Column("name", Message("Run"), widest_px=170, is_main=True),
    Column("time_ns", Message("Time"), DURATION, is_main=True),
    Column("fraction", Message("Change"), _CHANGE, is_main=True),
    Column("remark", Message("Remark"), is_main=True),
    Column("delta_ns", Message("Difference"), DIFFERENCE),
    Column("steps", Message("Of"), widest_px=260),
)


class ComparisonTables(QTabWidget):
    cause_chosen = Signal(str)

    def __init__(self, state: ComparisonState) -> None:
        super().__init__(documentMode=True)
        self._state = state
        self.runs, self.causes, self.operators, self.shapes = (SortableTable(state.runner) for _place in range(4))
        self.graph = PageView(_("Dependencies"))
        titles: dict[QWidget, str] = {
            self.runs: _("Runs"),
            self.operators: _("Operators"),
            self.causes: _("Breakdown"),
            self.shapes: _("Shapes"),
            self.graph: _("Graph"),
        }
        for tab, title in titles.items():
            self.addTab(tab, title)
            tab.setAccessibleName(title)
        for table in (self.causes, self.operators, self.shapes):
            table.row_chosen.connect(partial(self._light, table, False))
            table.row_activated.connect(partial(self._light, table, True))
        self.runs.row_chosen.connect(self._pick_run)
        self._load()
        state.answered.connect(self._load)
        state.runs_timed.connect(self._load_runs)

    def show_graph_changes(self) -> None:
        page, answer = Page(), self._state.answer
        if answer and answer.comparison.graphs:
            write_graph_changes(page, answer.comparison.graphs)
        self.graph.show_page(page)
        show_tab(self, self.indexOf(self.graph), bool(page.blocks))

    def _load(self) -> None:
        comparison = self._state.answer.comparison if self._state.answer else None
        causes = [
            {"name": cause.what, "delta_ns": cause.delta_ns, "base_ns": cause.base_ns, "new_ns": cause.new_ns}
            for cause in (comparison.telling_causes if comparison else ())
        ]
        self.causes.show_table(pa.Table.from_pylist(causes), _CAUSE_COLUMNS)
        is_of_groups = bool(comparison and comparison.tier)
        self._show_changes(self.operators, comparison.operators if comparison else None, is_of_groups)
        self.setTabText(self.indexOf(self.operators), rows_title(comparison))
        self.operators.setAccessibleName(rows_title(comparison))
        self._show_changes(self.shapes, comparison.problems if comparison else None)
        show_tab(self, self.indexOf(self.shapes), bool(comparison and comparison.problems))
        has_shapes = comparison and comparison.both_have_shapes
        self.setTabText(self.indexOf(self.shapes), _("Shapes") if has_shapes else _("Within Families"))
        self.show_graph_changes()
        self._load_runs()

    def _show_changes(self, table: SortableTable, changes: OperatorChanges | None, is_of_groups: bool = False) -> None:
        show = partial(table.show_table, columns=_GROUP_COLUMNS if is_of_groups else _OPERATOR_COLUMNS)
        show(pa.table({}))
        self._state.runner.start((self, table), partial(_operator_table, changes, is_of_groups), show)

    def _load_runs(self) -> None:
        state, picks = self._state, self._state.candidates()
        if self.isTabVisible(self.indexOf(self.runs)) != bool(picks):
            show_tab(self, self.indexOf(self.runs), bool(picks))
            self.setCurrentWidget(self.runs if picks else self.operators)
        if not (picks and state.question and state.answer):
            return
        standing_of, rows = state.standings(), []
        for pick in picks:
            standing = standing_of.get(pick)
            rows.append(
                {
                    "name": state.workspace.label(pick.run),
                    "time_ns": standing and standing.timing.time_ns,
                    "delta_ns": standing and standing.change.delta_ns,
                    "fraction": float(standing.change.ratio - 1) if standing and standing.change.base_ns else None,
                    "remark": standing and standing_in_words(standing, is_base=pick == state.question.base),
                    "steps": spread_in_words(standing.timing) if standing else _("no comparable time"),
                }
            )
        self.runs.show_table(pa.Table.from_pylist(rows), _RUN_COLUMNS)
        self.runs.follow([pick.run for pick in picks].index(state.question.new.run))

    def _pick_run(self, row: int) -> None:
        question, pick = self._state.question, self._state.candidates()[row]
        if question and pick != question.base:  # the base against itself would say nothing
            self._state.pick(False, pick)

    def _light(self, table: SortableTable, zoom: bool, row: int) -> None:
        assert self._state.answer
        comparison, name = self._state.answer.comparison, table.source.table["name"][row].as_py()
        changes = comparison.problems if table is self.shapes else comparison.operators
        if table is self.causes or changes is None:
            self._state.light(comparison.tasks_behind([name]), zoom)
        else:
            self._state.light((changes.base.of([name]), changes.new.of([name])), zoom)
        self.cause_chosen.emit(name)


def _operator_table(changes: OperatorChanges | None, is_of_groups: bool) -> pa.Table:
    rows = changes.rows if changes else ()
    table = pa.Table.from_pylist(
        [operator_document(row) | {"change": change_in_words(row, is_of_groups)} for row in rows]
    )
    if rows and all(usage.executions == usage.count for row in rows for usage in (row.base, row.new)):
        return table.drop_columns(["base_executions", "new_executions"])
    return table
