"""The comparison: what is picked, the verdict, the waterfall and tables, and both timelines."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from viewer.core.compare.matching import MatchBy
from viewer.core.export.comparison import write_comparisons
from viewer.core.messages import N_, _
from viewer.core.pages.comparison import headline_page
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, coloured
from viewer.ui.compare.picker import SidePicker
from viewer.ui.compare.state import ComparisonState
from viewer.ui.compare.steps import StepBars
from viewer.ui.compare.tables import ComparisonTables
from viewer.ui.compare.timelines import TwinTimelines
from viewer.ui.compare.waterfall import Waterfall
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row, tool_button
from viewer.ui.widgets.page_view import FittedPageView

_MATCH_TITLES = {
    MatchBy.TYPE: N_("Match by type"),
    MatchBy.NAME: N_("Match by name"),
    MatchBy.SHAPE: N_("Match by shape"),
    MatchBy.FAMILY: N_("Match by family"),
}
_SHARES_OF_HEIGHT, _SHARES_WITH_CORES = (460, 540), (360, 640)
"""Of the figures, and of the timelines."""


class ComparisonView(QWidget):
    def __init__(self, state: ComparisonState) -> None:
        super().__init__()
        self.state = state
        self.pickers = SidePicker(state, is_base=True), SidePicker(state, is_base=False)
        self.step_bars = StepBars(state, is_base=True), StepBars(state, is_base=False)
        self.match_by, self.headline, self.waterfall = narrow_combo(13), FittedPageView(), Waterfall()
        self.tables, self.timelines = ComparisonTables(state), TwinTimelines(state)
        self.swap_button = tool_button("⇄", _("Swap the base and the new run"), self._swap)
        self.export_button = tool_button(_("Export…"), _("Save the comparison as CSV or JSON"), self.export)
        self.match_by.addItems([_(title) for title in _MATCH_TITLES.values()])
        self._body = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._shares = _SHARES_OF_HEIGHT
        self._assemble()

        self.match_by.activated.connect(self._match_by)
        self.waterfall.chosen.connect(self._light_causes)
        self.tables.cause_chosen.connect(self.waterfall.mark)
        state.asked.connect(self._show_question)
        state.answered.connect(self._show_answer)

    def refresh_theme(self) -> None:
        self._show_answer()
        self.tables.show_graph_changes()
        for side in self.timelines.sides:
            side.state.refresh_theme()

    def export(self) -> None:
        if answer := self.state.answer:
            formats = {".csv": "CSV", ".json": "JSON"}
            self.state.saver.save(self, "comparison", formats, partial(write_comparisons, [answer.comparison]))

    def clear_lights(self) -> None:
        self._light_causes([])

    def _assemble(self) -> None:
        chart = QWidget()
        bars = row(*self.step_bars, margin=0)
        bars.setSpacing(0)
        chart.setLayout(column(self.waterfall, bars, grow=self.waterfall))
        figures = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        figures.addWidget(chart)
        figures.addWidget(self.tables)
        figures.setSizes([370, 630])
        self._body.addWidget(figures)
        self._body.addWidget(self.timelines)
        self._body.setSizes(self._shares)
        close = tool_button("✕", _("End the comparison"), self.state.close)
        base, new = self.pickers
        controls = row(base, self.swap_button, new, plain_label(" "), self.match_by, None, self.export_button, close)
        controls.setContentsMargins(8, 3, 3, 3)
        self.setLayout(column(controls, self.headline, self._body, grow=self._body))

    def _show_question(self) -> None:
        if self.state.question:
            self.match_by.setCurrentIndex(list(_MATCH_TITLES).index(self.state.question.by))
        if self.state.answer is None:
            self._show_answer()

    def _show_answer(self) -> None:
        comparison = self.state.answer.comparison if self.state.answer else None
        page = headline_page(comparison) if comparison else Page()
        if comparison is None:
            page.paragraph(coloured(Hue.BAD, self.state.refusal) if self.state.refusal else _("Comparing…"))
        self.headline.show_page(page)
        self.waterfall.show_comparison(comparison)
        self.export_button.setEnabled(comparison is not None)
        self._body.setEnabled(comparison is not None)
        if comparison:
            self._share_height(_SHARES_WITH_CORES if comparison.graphs else _SHARES_OF_HEIGHT)

    def _share_height(self, shares: tuple[int, int]) -> None:
        """Only when they change, so that a dragged splitter stays."""
        if shares != self._shares:
            self._shares = shares
            self._body.setSizes(shares)

    def _swap(self) -> None:
        if question := self.state.question:
            self.state.ask(replace(question, base=question.new, new=question.base))

    def _match_by(self, place: int) -> None:
        if question := self.state.question:
            self.state.ask(replace(question, by=list(_MATCH_TITLES)[place]))

    def _light_causes(self, whats: list[str]) -> None:
        if answer := self.state.answer:
            self.waterfall.mark("")
            for table in (self.tables.causes, self.tables.operators, self.tables.shapes):
                table.follow(None)
            self.state.light(answer.comparison.tasks_behind(whats))
