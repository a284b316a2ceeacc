"""The comparison: the headline, its causes and tables, both timelines, what to do, and what is picked."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from viewer.core import units
from viewer.core.compare.comparison import Comparison
from viewer.core.compare.matching import MatchBy
from viewer.core.export.comparison import write_comparisons
from viewer.core.messages import N_, _
from viewer.core.names import without_shared_ending
from viewer.core.pages.comparison_answer import (
    ComparisonLink,
    causes_title,
    comparison_cards,
    comparison_headline,
    comparison_remarks,
    first_cause,
)
from viewer.core.pages.page import Headline
from viewer.core.pages.text import Hue, join, swatch
from viewer.ui.compare.causes import CauseChart
from viewer.ui.compare.picker import SidePicker
from viewer.ui.compare.state import ComparisonState
from viewer.ui.compare.steps import StepBars
from viewer.ui.compare.tables import ComparisonTables
from viewer.ui.compare.timelines import TwinTimelines
from viewer.ui.widgets.answer_layout import answer_layout, shared_out, stacked
from viewer.ui.widgets.bar_chart import BarChart, BarRow
from viewer.ui.widgets.cards import CardList
from viewer.ui.widgets.controls import IconButton, column, narrow_combo, row
from viewer.ui.widgets.headline import HeadlineStrip
from viewer.ui.widgets.page_view import TextLabel
from viewer.ui.widgets.panel import Panel, panels

_MATCH_TITLES = {
    MatchBy.TYPE: N_("Match by type"),
    MatchBy.NAME: N_("Match by name"),
    MatchBy.SHAPE: N_("Match by shape"),
    MatchBy.FAMILY: N_("Match by family"),
    MatchBy.PHASE: N_("Match by phase"),
    MatchBy.LAYER: N_("Match by layer"),
    MatchBy.MODULE: N_("Match by module"),
}
_SHARES_OF_HEIGHT, _SHARES_WITH_CORES = (4000, 6000), (2800, 7200)
"""Of the figures, and of the timelines."""


class ComparisonView(QWidget):
    def __init__(self, state: ComparisonState) -> None:
        super().__init__()
        self.state = state
        self.pickers = SidePicker(state, is_base=True), SidePicker(state, is_base=False)
        self.step_bars = StepBars(state, is_base=True), StepBars(state, is_base=False)
        self.lengths = BarChart(_("Both runs, to scale"), leads_somewhere=False)
        self.headline, self.cards, self.causes = HeadlineStrip(self.lengths), CardList(), CauseChart()
        self.tables, self.timelines = ComparisonTables(state), TwinTimelines(state)
        self.swap_button = IconButton("ph.arrows-down-up", _("Swap the base and the new run"))
        self.export_button = IconButton("ph.export", _("Save the comparison as CSV or JSON"))
        self.close_button = IconButton("ph.x", _("End the comparison"))
        self.match_by = narrow_combo(13)
        self.match_by.setAccessibleName(_("How tasks are paired"))
        self.match_by.addItems([_(title) for title in _MATCH_TITLES.values()])
        self._body = panels(Qt.Orientation.Vertical, self._figures(), Panel(self.timelines))
        self._shares = _SHARES_OF_HEIGHT
        self._body.setSizes(self._shares)
        self.setLayout(answer_layout(self.headline, self._body, self._side_pane()))

        self.swap_button.clicked.connect(self._swap)
        self.export_button.clicked.connect(self.export)
        self.close_button.clicked.connect(state.close)
        self.match_by.activated.connect(self._match_by)
        self.cards.followed.connect(self._follow)
        self.causes.causes_chosen.connect(self._light_causes)
        self.tables.cause_chosen.connect(self.causes.mark)
        state.asked.connect(self._show_question)
        state.answered.connect(self._show_answer)

    def refresh_theme(self) -> None:
        self.tables.show_graph_changes()
        for side in self.timelines.sides:
            side.state.refresh_theme()

    def export(self) -> None:
        if answer := self.state.answer:
            formats = {".csv": "CSV", ".json": "JSON"}
            self.state.saver.save(self, "comparison", formats, partial(write_comparisons, [answer.comparison]))

    def clear_lights(self) -> None:
        self._light_causes([], zoom=False)

    def _figures(self) -> QWidget:
        legend = TextLabel(
            join(swatch(Hue.GOOD, _("faster")), swatch(Hue.SLOWER, _("slower")), " ", separator="\u2003")
        )
        legend.setWordWrap(False)
        self._chart = Panel(self.causes, causes_title(None), None, legend)
        return shared_out(Qt.Orientation.Horizontal, (self._chart, 42), (Panel(self.tables), 58))

    def _side_pane(self) -> QWidget:
        picks, advice = QWidget(), Panel(self.cards, _("What to do"))
        sides = self.pickers[0], self.step_bars[0], self.pickers[1], self.step_bars[1]
        picks.setLayout(column(*sides, row(self.match_by, margin=8)))
        buttons = self.swap_button, self.export_button, self.close_button
        return stacked(advice, Panel(picks, _("What is compared"), None, *buttons), grow=advice)

    def _show_question(self) -> None:
        if self.state.question:
            self.match_by.setCurrentIndex(list(_MATCH_TITLES).index(self.state.question.by))
        if self.state.answer is None:
            self._show_answer()

    def _show_answer(self) -> None:
        comparison, refusal = self.state.answer.comparison if self.state.answer else None, self.state.refusal
        if comparison:
            self.headline.show_headline(comparison_headline(comparison))
            self.cards.show_cards(comparison_cards(comparison), join(*comparison_remarks(comparison), separator="\n"))
            self._share_height(_SHARES_WITH_CORES if comparison.graphs else _SHARES_OF_HEIGHT)
        else:
            self.headline.show_headline(
                Headline(_("Not comparable") if refusal else _("Comparing…"), why=join(refusal))
            )
            self.cards.show_cards([])
        self.lengths.show_rows(_length_rows(comparison) if comparison and not comparison.change.obstacles else [])
        self.lengths.setVisible(bool(self.lengths.rows))
        self._chart.title.setText(causes_title(comparison))
        self.causes.show_comparison(comparison)
        for widget in (self.export_button, self.tables, self.timelines):
            widget.setEnabled(comparison is not None)

    def _share_height(self, shares: tuple[int, int]) -> None:
        """Only when they change, so that a dragged splitter stays."""
        if shares != self._shares:
            self._shares = shares
            self._body.setSizes(shares)

    def _swap(self) -> None:
        if question := self.state.question:
            self.state.ask(question.swapped())

    def _match_by(self, place: int) -> None:
        if question := self.state.question:
            self.state.ask(replace(question, by=list(_MATCH_TITLES)[place]))

    def _follow(self, link: ComparisonLink) -> None:
        if link is ComparisonLink.FINDINGS:
            self.tables.setCurrentWidget(self.tables.graph)
        elif self.state.answer and (cause := first_cause(self.state.answer.comparison)):
            self._light_causes([cause.what], zoom=False)
            self.causes.mark(cause.what)

    def _light_causes(self, whats: list[str], zoom: bool) -> None:
        if answer := self.state.answer:
            self.causes.set_current(None)
            for table in (self.tables.causes, self.tables.operators, self.tables.shapes):
                table.follow(None)
            self.state.light(answer.comparison.tasks_behind(whats), zoom)


def _length_rows(comparison: Comparison) -> list[BarRow]:
    sides = comparison.base, comparison.new
    labels = without_shared_ending([side.label for side in sides])
    return [
        BarRow(label, [(hue, side.timing.time_ns)], units.duration(side.timing.time_ns))
        for side, label, hue in zip(sides, labels, (Hue.NEUTRAL, Hue.BUSY), strict=True)
    ]
