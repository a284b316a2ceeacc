"""The Steps tab: computing, communication and free time for each step or part, and the device's idle gaps."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from PySide6.QtGui import QColor

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.device.overlap import overlap_of
from viewer.core.analysis.scope import Scope, TimeRange
from viewer.core.messages import N_, _
from viewer.core.pages.text import Hue
from viewer.core.tables.columns import Column
from viewer.core.tables.spec import Rows
from viewer.core.tables.steps import COMPUTING, EXPOSED, FREE, IDLE_GAPS, STEPS, STEPS_BY_PART, overlap_rows
from viewer.core.workspace.shown_parts import ShownPart
from viewer.core.workspace.target import Target
from viewer.ui.metrics.table_tab import NO_ROWS, TableTab
from viewer.ui.preferences.fills import WAITING_FILLS
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.cells import BarPiece, TableModel, Wording
from viewer.ui.widgets.plots import LegendEntry, PlotLegend

_FORMS = {N_("By step"): STEPS, N_("By part"): STEPS_BY_PART, IDLE_GAPS.title: IDLE_GAPS}
_USES = {COMPUTING: Hue.BUSY, EXPOSED: Hue.COMMUNICATION, FREE: Hue.WAITING}


class StepModel(TableModel):
    """A duration's bar is divided by what the device did."""

    def wording(self) -> Wording:
        def with_whole_run(column: Column, _row: int, value: Any) -> str:
            return _("whole run") if column.key == "step" and value is None else column.text(value)

        return with_whole_run

    def bar(self, shown_row: int, column: int) -> list[BarPiece]:
        if COMPUTING.key not in self.table.column_names:
            return super().bar(shown_row, column)
        row, longest_ns = int(self.rows[shown_row]), max(1, self.extremes[column][1])
        ends = accumulate((self.table[use.key][row].as_py() / longest_ns for use in _USES), initial=0)
        pieces = zip(pairwise(ends), _USES.values(), strict=True)
        return [BarPiece(begin, end, QColor(theme().palette[hue])) for (begin, end), hue in pieces if end > begin]


class StepsTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, STEPS, StepModel)
        self.table.source.bar_fill = WAITING_FILLS[0]
        self.legend = PlotLegend()
        self.footer.insertWidget(0, self.legend)
        self.offer_groupings({title: title for title in _FORMS})

    def applies(self, analyses: Analyses) -> bool:
        return STEPS.applies(analyses) and analyses.part.tasks.span_ns is not None

    def prepare(self) -> Callable[[Scope], Rows]:
        state, request = self.state, self.request()
        self.spec = _FORMS[self.grouping.value]
        if not self.applies(request.analyses):
            return lambda _scope: NO_ROWS
        if self.spec is STEPS:  # a click on a step selects its range, which must not take the others away
            return lambda _scope: STEPS.rows(request)
        if self.spec is IDLE_GAPS:
            return super().prepare()
        siblings = [shown for shown in state.shown_parts if shown.analysed.run is state.current.run]
        work = partial(_by_part, siblings, state.time_range)
        return lambda _scope: work()

    def present(self, result: Rows) -> None:
        super().present(result)
        uses = {use: hue for use, hue in _USES.items() if use.key not in result.redundant}
        self.legend.show_entries(LegendEntry(theme().palette[hue], use.heading) for use, hue in uses.items())
        self.legend.setVisible(self.spec is not IDLE_GAPS)
        self.say(self._remark(result))

    def choose(self, table_row: int) -> None:
        if self.spec is STEPS_BY_PART:
            self.state.link_followed.emit(Target(self.state.current.run.key, self.title_of(table_row)))
        else:
            super().choose(table_row)

    def _remark(self, rows: Rows) -> str:
        if self.spec is STEPS:
            is_unmarked = len(rows.table) and rows.table["step"].null_count
            if is_unmarked and self.state.current.analyses.iterations:
                return _("The profiler numbered no steps. The Structure tab has those that were found in other ways.")
            return (
                _("No steps are marked. The PyTorch Profiler marks them when given a schedule.") if is_unmarked else ""
            )
        if self.spec is STEPS_BY_PART:
            return _("Only the parts that are on the timeline.")
        if not len(rows.table):
            return _("The device was never idle.")
        if not len(self.state.current.part.links.source):
            return _("Causes need launch links, which trace_view.json, msprof_*.json and the databases have.")
        return ""


def _by_part(parts: Sequence[ShownPart], on_axis: TimeRange | None) -> Rows:
    found = {shown.analysed.part.name: overlap_of(shown.analysed.part, shown.on_clock(on_axis)) for shown in parts}
    overlaps = {name: overlap for name, overlap in found.items() if overlap}
    rows = overlap_rows(list(overlaps.values()))
    return Rows(rows.table.drop_columns("step").add_column(0, "part", [list(overlaps)]), redundant=rows.redundant)
