"""The What-if view: changes on the left, and what a replay predicts on the right."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QScrollArea, QWidget

from viewer.core.advice.advising import following
from viewer.core.analysis.efficiency.rates import NO_HINTS
from viewer.core.analysis.scope import Scope
from viewer.core.commands.whatif import prediction_document
from viewer.core.errors import RefusalError
from viewer.core.export.writer import write_json
from viewer.core.messages import _
from viewer.core.pages.page import Page
from viewer.core.pages.prediction import invitation_page, prediction_page, refusal_page
from viewer.core.pages.text import TriedAdvice
from viewer.core.whatif.changes import Change
from viewer.core.whatif.predicting import Prediction
from viewer.core.workspace.analysed import AnalysedPart, PartKey
from viewer.core.workspace.opening import Opened
from viewer.core.workspace.picks import ComparisonRequest, Pick
from viewer.core.workspace.target import Scalings
from viewer.core.workspace.what_if import measured_behind, open_prediction, what_if
from viewer.ui.inspect.advice import AdvicePane
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.what_if.changes import ChangeList
from viewer.ui.widgets.controls import IconButton, column, row
from viewer.ui.widgets.headline import HeadlineStrip, under_headline
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.panel import GAP_PX, Panel, panels, with_side_pane

_LIST_PX = 380


class WhatIfView(Tab):
    """Each part keeps its own changes; a predicted run goes on from the part that it came from."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._lists: dict[PartKey, ChangeList] = {}
        self._prediction: Prediction | None = None
        self.text, self.menu, self._scroller = PageView(_("Prediction")), QMenu(self), QScrollArea(widgetResizable=True)
        self._scroller.setFrameShape(QFrame.Shape.NoFrame)
        self._scroller.setBackgroundRole(QPalette.ColorRole.Base)
        self._scroller.setAccessibleName(_("Changes"))
        self.add_button = QPushButton(_("Add a Change"))
        self.add_button.setMenu(self.menu)
        self.show_button, self.compare_button = QPushButton(_("Show as a Run")), QPushButton(_("Compare"))
        self.compare_button.setToolTip(_("Compare the predicted run with the measured one"))
        self.export_button = IconButton("ph.export", _("Save the prediction, as JSON"))
        self.headline, self.advice = HeadlineStrip(), AdvicePane(state)
        changes, middle = QWidget(), QWidget()
        buttons = row(self.show_button, self.compare_button, margin=GAP_PX)
        changes.setLayout(column(self._scroller, buttons, grow=self._scroller))
        below = panels(
            Qt.Orientation.Horizontal,
            Panel(changes, _("Changes"), None, self.add_button),
            Panel(self.text, _("Prediction"), None, self.export_button),
        )
        below.setStretchFactor(1, 1)
        below.setSizes([_LIST_PX, 1])
        middle.setLayout(under_headline(self.headline, below))
        self.setLayout(column(with_side_pane(middle, Panel(self.advice, _("Advice to try")))))
        self.export_button.clicked.connect(self._export)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.show_button.clicked.connect(self._show_as_run)
        self.compare_button.clicked.connect(self._compare)
        state.emptied.connect(self._lists.clear)

    @property
    def changes(self) -> ChangeList:
        return self._list_for(self._measured.key)

    def what_ifs(self) -> dict[PartKey, list[Change]]:
        return {key: changes.listed() for key, changes in self._lists.items() if changes.rows}

    def restore(self, what_ifs: Mapping[PartKey, list[Change]]) -> None:
        for key, changes in what_ifs.items():
            self._list_for(key).restore(changes)

    def try_scalings(self, scalings: Scalings) -> None:
        """Try these scalings in place of the changes that were listed."""
        self.changes.clear()
        for change in scalings.changes:
            self.changes.scale_tasks(*change)

    def try_advice(self, tried: TriedAdvice) -> None:
        """Add this advice to the changes."""
        state = self.state
        if state.advice_report:
            change = following(state.current.outer.part, state.advice_report.advice[tried.number])
            if change not in self.changes.listed():
                self.changes.add(change)

    def _list_for(self, key: PartKey) -> ChangeList:
        if key not in self._lists:
            self._lists[key] = ChangeList()
            self._lists[key].changed.connect(self.invalidate)
        return self._lists[key]

    @property
    def _measured(self) -> AnalysedPart:
        return measured_behind(self.state.current.outer)

    def prepare(self) -> Callable[[Scope], tuple[Page, Prediction | None]]:
        if self._scroller.widget() is None:
            self._scroller.setWidget(self.changes)
        analysed, changes, has_changes = self._measured, self.changes.listed(), bool(self.changes.rows)
        workspace = self.state.workspace
        cluster, sweep = workspace.clusters.get(analysed.run.plan), workspace.sweep
        hints = workspace.hints.get(analysed.run.key, NO_HINTS)
        self._keep(None)

        def work(_scope: Scope) -> tuple[Page, Prediction | None]:
            if not has_changes:
                return invitation_page(analysed.analyses), None
            try:
                prediction = what_if(analysed, changes, cluster, hints, sweep)
            except RefusalError as error:
                return refusal_page(error), None
            return prediction_page(analysed.analyses, prediction), prediction

        return work

    def present(self, result: tuple[Page, Prediction | None]) -> None:
        page, prediction = result
        headline, rest = page.split_headline()
        self.headline.show_headline(headline)
        self.text.show_page(rest)
        self._keep(prediction)

    def forget(self) -> None:
        self.state.runner.cancel(open_prediction)
        self._scroller.takeWidget()
        self.present((Page(), None))

    def _keep(self, prediction: Prediction | None) -> None:
        self._prediction = prediction
        can_derive = prediction is not None and self.state.workspace.run(self._measured.run.key) is not None
        self.export_button.setEnabled(prediction is not None)
        self.show_button.setEnabled(can_derive)
        self.compare_button.setEnabled(can_derive)

    def _export(self) -> None:
        if prediction := self._prediction:
            document = partial(prediction_document, self._measured.analyses, prediction)
            self.state.saver.save(
                self, "prediction", {".json": "JSON"}, lambda path, inputs: write_json(path, document(), inputs)
            )

    def _fill_menu(self) -> None:
        self.menu.clear()
        self.changes.offer(self.menu, self._measured, self.state.selection)

    def _show_as_run(self) -> None:
        self._derive(self.state.run_derived.emit)

    def _compare(self) -> None:
        self._derive(partial(self._compare_with, self._measured.key))

    def _derive(self, then: Callable[[Opened], object]) -> None:
        run = self.state.workspace.run(self._measured.run.key)
        if run and self._prediction:
            label = self.state.workspace.label(run)
            work = partial(open_prediction, self._measured, label, self._prediction)
            self.state.runner.start(open_prediction, work, then)

    def _compare_with(self, measured: PartKey, opened: Opened) -> None:
        self.state.run_derived.emit(opened)
        run_key, part = measured
        if run := self.state.workspace.run(run_key):
            self.state.comparison_wanted.emit(ComparisonRequest(Pick(run, part), Pick(opened.runs[0], part)))
