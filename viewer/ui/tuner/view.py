"""The tuner view: lays its panes out, and exports."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from viewer.core.export.tables import write_table
from viewer.core.messages import _
from viewer.core.model.arrays import Ints
from viewer.core.model.trial_sweep import AnySweep
from viewer.core.pages.trials import TrialCommand
from viewer.core.tables.sweeps import STAR
from viewer.core.tuner.case_table import as_shown
from viewer.ui.state.view_state import ViewState
from viewer.ui.tuner.answer import SweepAnswerWidgets
from viewer.ui.tuner.cases import CaseTable
from viewer.ui.tuner.course import SearchCourse
from viewer.ui.tuner.details import CaseDetails
from viewer.ui.tuner.filter_bar import FilterBar
from viewer.ui.tuner.heat_map import HeatMap
from viewer.ui.tuner.spread import SpreadPlot
from viewer.ui.tuner.state import Filters, TunerState, pick_name
from viewer.ui.tuner.trial_details import TrialDetails
from viewer.ui.widgets.answer_layout import answer_layout, shared_out
from viewer.ui.widgets.controls import IconButton, column, faint_label, menu_text, row, tool_button
from viewer.ui.widgets.panel import Panel
from viewer.ui.widgets.saving import TABLE_FORMATS

_EXPORTS = ("all", "filtered", "selected")


class TunerView(QWidget):
    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._runner, self._saver = view_state.runner, view_state.saver
        self.state = state = TunerState(self._runner, self)
        self.filter_bar, self.table = FilterBar(state), CaseTable(self._runner, state)
        self.details, self.trial_details = CaseDetails(state, view_state), TrialDetails(state)
        self.heat_map, self.spread, self.course = HeatMap(state), SpreadPlot(state), SearchCourse(state)
        self.answer, self.tally = SweepAnswerWidgets(state), faint_label(wrap=True)
        self.headline = self.answer.headline
        self.pick_button = tool_button("", _("Clear what was picked in the charts"), state.clear_picks)
        self.pick_button.setAutoRaise(False)
        self.pick_button.hide()

        self.export_menu = QMenu(self)
        self.export_actions = {which: self.export_menu.addAction(which) for which in _EXPORTS}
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
        self.table.trial_menu.addActions(list(self.trial_details.buttons))
        self.table.trial_menu.addSeparator()
        self.table.trial_menu.addMenu(self.table.columns_menu)
        state.opened.connect(self._suit_the_kind)
        self.table.row_activated.connect(self._open_capture)
        self.answer.cards.followed.connect(self._follow_card)
        self.table.rows_changed.connect(self._count_cases)
        self.table.row_chosen.connect(self.details.show_block)

    def show_sweep(self, sweep: AnySweep) -> None:
        self.state.open(sweep)

    def refresh_theme(self) -> None:
        if self.state.is_open:
            self.spread.refresh()
            self.heat_map.show_legend()
            self.details.list_problems()
            self.course.refresh()
            self.trial_details.refresh()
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
        files, kind, with_tiles = self.state.sweep.files, self.state.kind, self.with_tiles.isChecked()
        cases = None if which == "all" else self._cases(which)
        if cases is not None and not len(cases):
            self._runner.announced.emit(
                _("No case is selected") if which == "selected" else _("No case passes the filter")
            )
            return
        name = f"{Path(files[0]).stem if len(files) == 1 else 'sweep'}-{which}"
        self._saver.save(
            self, name, {".csv": kind.export_format}, lambda path, inputs: kind.write(path, inputs, cases, with_tiles)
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
        self.tally.setIndent(8)
        tally = row(self.tally, self.pick_button, self.export_button, grow=self.tally, margin=0)
        self._course_panel, self._table_panel = Panel(self.course), Panel(cases, _("Cases"), tally)
        self._course_panel.hide()
        self._selected = QStackedWidget()
        for details in (self.details, self.trial_details):
            self._selected.addWidget(details)
        charts = shared_out(across, (Panel(self.heat_map), 55), (Panel(self.spread), 45), (self._course_panel, 40))
        body = shared_out(down, (charts, 48), (self._table_panel, 52))
        side = shared_out(down, (Panel(self.answer.cards, _("What to do")), 50), (Panel(self._selected), 50))
        self.setLayout(answer_layout(self.headline, body, side))

    def _suit_the_kind(self) -> None:
        has_trials, title = self.state.trials is not None, _(self.state.kind.title)
        self.export_button.setEnabled(True)
        self.with_tiles.setVisible(not has_trials)
        self._course_panel.setVisible(has_trials)
        self._selected.setCurrentWidget(self.trial_details if has_trials else self.details)
        self._table_panel.title.setText(title)
        for named in (self._table_panel, self.table):
            named.setAccessibleName(title)

    def _open_capture(self, case: int) -> None:
        self.state.select(case)
        self.trial_details.open()

    def _follow_card(self, destination: object) -> None:
        trials = self.state.trials
        if destination is TrialCommand.COMPARE_BEST and trials is not None and trials.best is not None:
            self.state.reveal(trials.best)
            self.trial_details.compare()

    def _cases(self, which: str) -> Ints:
        everything = np.arange(len(self.state.ranked.samples))
        return {"all": everything, "filtered": self.table.source.rows, "selected": self.table.selected_cases()}[which]

    def _export_chosen(self, which: str, _checked: bool = False) -> None:
        self.export_cases(which)

    def _count_exports(self) -> None:
        for which, action in self.export_actions.items():
            count = len(self._cases(which))
            action.setText(_(self.state.kind.export_choices[which]).format(count=count))
            action.setEnabled(which == "all" or count > 0)

    def _count_cases(self) -> None:
        state, rows = self.state, self.table.source.rows
        near_best = state.ranking.within(state.near_percent)[rows].sum()
        pieces = (
            state.kind.count_of(rows),
            _("{count:,} within {percent:g}% of the best").format(count=near_best, percent=state.near_percent),
            _("{mark} the ten fastest").format(mark=STAR) if state.ranking.is_top[rows].any() else "",
            *state.kind.remarks_on(rows),
        )
        self.tally.setText(" · ".join(filter(None, pieces)))
        picked = pick_name(state.filters.cell + state.filters.box)
        self.pick_button.setText(
            menu_text(self.fontMetrics().elidedText(picked, Qt.TextElideMode.ElideRight, 320)) + "  ✕"
        )
        self.pick_button.setVisible(bool(picked))
