"""The tuner view: lays its panes out, and exports."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QWidget

from viewer.core.export.tables import write_table
from viewer.core.export.tuner import write_cases
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.arrays import Ints
from viewer.core.model.sweep import Sweep
from viewer.core.pages.sweep import baseline_sentence
from viewer.core.tuner.case_table import as_shown
from viewer.ui.state.view_state import ViewState
from viewer.ui.tuner.answer import SweepAnswerWidgets
from viewer.ui.tuner.cases import STAR, CaseTable
from viewer.ui.tuner.details import CaseDetails
from viewer.ui.tuner.filter_bar import FilterBar
from viewer.ui.tuner.heat_map import HeatMap
from viewer.ui.tuner.spread import SpreadPlot
from viewer.ui.tuner.state import Filters, TunerState, pick_name
from viewer.ui.widgets.answer_layout import answer_layout, shared_out
from viewer.ui.widgets.controls import IconButton, column, faint_label, menu_text, row, tool_button
from viewer.ui.widgets.panel import Panel
from viewer.ui.widgets.saving import TABLE_FORMATS

EXPORT_CHOICES = {
    "all": N_("All cases ({count:,})…"),
    "filtered": N_("Filtered cases ({count:,})…"),
    "selected": N_("Selected cases ({count:,})…"),
}


class TunerView(QWidget):
    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._runner, self._saver = view_state.runner, view_state.saver
        self.state = state = TunerState(self._runner, self)
        self.filter_bar, self.table = FilterBar(state), CaseTable(self._runner, state)
        self.details = CaseDetails(state, view_state)
        self.heat_map, self.spread = HeatMap(state), SpreadPlot(state)
        self.answer, self.tally = SweepAnswerWidgets(state), faint_label(wrap=True)
        self.headline = self.answer.headline
        self.pick_button = tool_button("", _("Clear what was picked in the charts"), state.clear_picks)
        self.pick_button.setAutoRaise(False)
        self.pick_button.hide()

        self.export_menu = QMenu(self)
        self.export_actions = {which: self.export_menu.addAction(which) for which in EXPORT_CHOICES}
        for which, action in self.export_actions.items():
            action.triggered.connect(partial(self._export_chosen, which))
        self.export_menu.addSeparator()
        self.with_tiles = self.export_menu.addAction(_("Append the tile and swizzle columns"))
        self.with_tiles.setCheckable(True)
        self.export_menu.addSeparator()
        self.export_menu.addAction(_("The table as shown…"), self.export_table)
        self.export_menu.aboutToShow.connect(self._count_exports)
        self.export_button = IconButton("ph.export", _("Export"))
        self.export_button.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        self.export_button.setMenu(self.export_menu)
        self.export_button.setEnabled(False)

        self._lay_out()
        state.opened.connect(partial(self.export_button.setEnabled, True))
        self.table.rows_changed.connect(self._count_cases)
        self.table.row_chosen.connect(self.details.show_block)

    def show_sweep(self, sweep: Sweep) -> None:
        self.state.open(sweep)

    def refresh_theme(self) -> None:
        if self.state.is_open:
            self.spread.refresh()
            self.heat_map.show_legend()
            self.details.list_problems()
        self.update()

    def select_case(self, row: int) -> None:
        """Select a case by its row in the sweep. Filters that hide it are lifted."""
        self.state.reveal(row)
        self.details.show_block()

    def focus_filter(self) -> None:
        self.filter_bar.text.setFocus()
        self.filter_bar.text.selectAll()

    def export_cases(self, which: str) -> None:
        """Export `all` cases in run order, or the `filtered` or `selected` ones in the table's order."""
        if not self.state.is_open:
            return
        sweep = self.state.ranked.samples if which == "all" else self.state.sweep
        rows, tiles = self._cases(which), self.with_tiles.isChecked()
        if which != "all" and not len(rows):
            self._runner.announced.emit(
                _("No case is selected") if which == "selected" else _("No case passes the filter")
            )
            return
        name = f"{Path(sweep.files[0]).stem if len(sweep.files) == 1 else 'sweep'}-{which}"
        self._saver.save(
            self,
            name,
            {".csv": "mstuner CSV"},
            lambda path, inputs: write_cases(path, sweep, inputs, rows, tiles=tiles),
        )

    def export_table(self) -> None:
        model = self.table.source
        table, titles, rows = model.table, {shown.key: shown.title for shown in model.columns}, model.rows
        self._saver.save(
            self, "cases", TABLE_FORMATS, lambda path, inputs: write_table(path, as_shown(table, titles, rows), inputs)
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.state.set_filters(Filters())
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        across, down, cases = Qt.Orientation.Horizontal, Qt.Orientation.Vertical, QWidget()
        cases.setLayout(column(row(self.filter_bar), self.table, grow=self.table))
        self.table.setAccessibleName(_("Cases"))
        self.tally.setIndent(8)
        tally = row(self.tally, self.pick_button, self.export_button, grow=self.tally, margin=0)
        charts = shared_out(across, (Panel(self.heat_map), 55), (Panel(self.spread), 45))
        body = shared_out(down, (charts, 48), (Panel(cases, _("Cases"), tally), 52))
        side = shared_out(down, (Panel(self.answer.cards, _("What to do")), 50), (Panel(self.details), 50))
        self.setLayout(answer_layout(self.headline, body, side))

    def _cases(self, which: str) -> Ints:
        everything = np.arange(len(self.state.ranked.samples))
        return {"all": everything, "filtered": self.table.source.rows, "selected": self.table.selected_cases()}[which]

    def _export_chosen(self, which: str, _checked: bool = False) -> None:
        self.export_cases(which)

    def _count_exports(self) -> None:
        for which, action in self.export_actions.items():
            count = len(self._cases(which))
            action.setText(_(EXPORT_CHOICES[which]).format(count=count))
            action.setEnabled(which == "all" or count > 0)

    def _count_cases(self) -> None:
        state, rows = self.state, self.table.source.rows
        total = len(state.sweep)
        if len(rows) == total:
            cases = ngettext("{total:,} case", "{total:,} cases", total)
        else:
            cases = ngettext("{count:,} of {total:,} case", "{count:,} of {total:,} cases", total)
        near_best = state.ranking.within(state.near_percent)[rows].sum()
        unmeasured = int((~state.sweep.is_measured[rows]).sum())
        pieces = (
            cases.format(count=len(rows), total=total),
            _("{count:,} within {percent:g}% of the best").format(count=near_best, percent=state.near_percent),
            _("{mark} the ten fastest").format(mark=STAR) if state.ranking.is_top[rows].any() else "",
            _("{count:,} not measured").format(count=unmeasured) if unmeasured else "",
            _("medians of {count:,} samples").format(count=len(state.ranked.samples)) if state.sweep.repeats else "",
            baseline_sentence(state.ranking, state.baseline, rows),
        )
        self.tally.setText(" · ".join(filter(None, pieces)))
        picked = pick_name(state.filters.cell + state.filters.box)
        self.pick_button.setText(
            menu_text(self.fontMetrics().elidedText(picked, Qt.TextElideMode.ElideRight, 320)) + "  ✕"
        )
        self.pick_button.setVisible(bool(picked))
