"""The Findings pane: a card for each cause, and how much the checks could look at."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from viewer.core.checks.causes import FindingGroup
from viewer.core.checks.findings import Finding, Severity
from viewer.core.checks.registry import RULE_TITLES
from viewer.core.export.report import report_document, write_report_csv
from viewer.core.export.writer import Inputs, write_json
from viewer.core.messages import N_, _, ngettext
from viewer.core.pages.coverage import coverage_page
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.finding import FindingCommand
from viewer.ui.controllers.moves import step_finding
from viewer.ui.inspect.cause_view import CauseView
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.cards import CardScroller
from viewer.ui.widgets.controls import IconButton, column, narrow_combo, row
from viewer.ui.widgets.page_view import FittedPageView
from viewer.ui.widgets.panel import GAP_PX
from viewer.ui.widgets.stepper import Stepper

_CAUSES_PER_PAGE = 6
"""Only this many cards exist at a time, however many causes there are."""
_MOST_CHOICES, _TALLEST_COVERAGE_PX = 500, 4000
_FIELDS: dict[str, Callable[[Finding], str | None]] = {
    "severity": lambda finding: finding.severity,
    "rule": lambda finding: finding.rule,
    "tensor": lambda finding: finding.tensor,
}
_PROMPTS = {"severity": N_("Severity…"), "rule": N_("Check…"), "tensor": N_("Tensor…")}


class FindingsPane(QWidget):
    details_wanted = Signal()

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self._groups: list[FindingGroup] = []
        """The causes that pass the filters."""
        self._group_of: dict[int, int] = {}
        """For each of their findings, in the order that N steps through them, its place in `_groups`."""
        self._page = 0
        self.views: list[CauseView] = []
        self.coverage = FittedPageView(_("What was checked"), _TALLEST_COVERAGE_PX)
        self.scroller = CardScroller(_("Findings"), self.coverage)
        self.filters = {field: narrow_combo(4) for field in _FIELDS}
        self.stepper = Stepper(_("Previous finding (Shift+N)"), _("Next finding (N)"))
        self.pager = Stepper(_("Previous causes"), _("Next causes"))
        self.pager.setContentsMargins(2 * GAP_PX, 2, GAP_PX, 2)
        export = IconButton("ph.export", _("Save the whole report as CSV or JSON"))
        self._controls = QWidget()
        self._controls.setLayout(
            column(row(self.stepper, export, grow=self.stepper, margin=0), row(*self.filters.values(), margin=0))
        )
        self._controls.setContentsMargins(2 * GAP_PX, GAP_PX // 2, GAP_PX, GAP_PX // 2)
        self.setLayout(column(self._controls, self.scroller, self.pager, grow=self.scroller))
        self._revealing = QTimer(self, singleShot=True, interval=0)  # new cards have no place until they are laid out

        state.part_changed.connect(self._load)
        state.emptied.connect(self._forget)
        state.looks_changed.connect(self._write_coverage)
        state.selection_changed.connect(self._follow_selection)
        for field, combo in self.filters.items():
            combo.setAccessibleName(_(_PROMPTS[field]))
            combo.currentIndexChanged.connect(self._relist)
        self.stepper.stepped.connect(self.step)
        self.pager.stepped.connect(self._turn_page)
        self._revealing.timeout.connect(self._reveal_selected)
        export.clicked.connect(self.export)

    def step(self, step: int) -> None:
        step_finding(self._state, list(self._group_of), step)

    def export(self) -> None:
        report, part = self._state.current.outer.report, self._state.current.outer.part

        def write(path: Path, inputs: Inputs) -> None:
            if path.suffix.lower() == ".json":
                write_json(path, report_document(report, part), inputs)
            else:
                write_report_csv(path, report, part, inputs)

        self._state.saver.save(self, "findings", {".csv": "CSV", ".json": "JSON"}, write)

    def _load(self) -> None:
        self._forget()
        groups = self._state.current.finding_groups
        for field, combo in self.filters.items():
            values = sorted({str(value) for group in groups if (value := _FIELDS[field](group.first))})
            _offer(combo, field, values)
            combo.setVisible(len(groups) > _CAUSES_PER_PAGE and len(values) > 1)
        self._controls.setVisible(bool(groups))
        self._write_coverage()
        self._relist()

    def _forget(self) -> None:
        self._groups, self._group_of = [], {}
        self._show_page(0)

    def _relist(self) -> None:
        wanted = {field: combo.currentData() for field, combo in self.filters.items() if combo.currentData()}
        self._groups = [
            group
            for group in self._state.current.finding_groups
            if all(_FIELDS[field](group.first) == value for field, value in wanted.items())  # they all agree on these
        ]
        self._group_of = {number: place for place, group in enumerate(self._groups) for number in group.places}
        count = len(self._group_of)
        self.stepper.label.setText(ngettext("{count:,} finding", "{count:,} findings", count).format(count=count))
        for button in (self.stepper.back, self.stepper.on):  # a lone card has the same two
            button.setVisible(len(self._groups) > 1)
        self._show_page(0)
        self._follow_selection()

    def _turn_page(self, step: int) -> None:
        self._show_page((self._page + step) % len(range(0, len(self._groups), _CAUSES_PER_PAGE)))
        self._mark_selection()

    def _show_page(self, page: int) -> None:
        self._page, first = page, page * _CAUSES_PER_PAGE
        groups = self._groups[first : first + _CAUSES_PER_PAGE]
        if len(groups) == len(self.views):  # several times as quick as making new ones
            for view, group in zip(self.views, groups, strict=True):
                view.show_cause(group)
        else:
            self._make_views(groups)
        self.scroller.verticalScrollBar().setValue(0)
        message = _("Causes {first:,} to {last:,} of {count:,}")
        self.pager.label.setText(message.format(first=first + 1, last=first + len(groups), count=len(self._groups)))
        self.pager.setVisible(len(self._groups) > _CAUSES_PER_PAGE)

    def _make_views(self, groups: list[FindingGroup]) -> None:
        self.views = [CauseView(Evidence(self._state.current), group) for group in groups]
        for view in self.views:
            view.followed.connect(self._follow)
            view.chosen.connect(self._choose)
        self.scroller.show_views(self.views)

    def _follow(self, destination: object) -> None:
        if destination is FindingCommand.SHOW_DETAILS:
            self.details_wanted.emit()
        else:
            self._state.link_followed.emit(destination)

    def _choose(self, number: int) -> None:
        self._state.select_finding(number)

    def _follow_selection(self) -> None:
        if (place := self._selected_place()) is not None:
            if place // _CAUSES_PER_PAGE != self._page:
                self._show_page(place // _CAUSES_PER_PAGE)
            self._revealing.start()
        self._mark_selection()

    def _selected_place(self) -> int | None:
        number = self._state.selection.finding
        return None if number is None else self._group_of.get(number)

    def _mark_selection(self) -> None:
        selected = self._selected_place()
        for place, view in enumerate(self.views, self._page * _CAUSES_PER_PAGE):
            view.show_selection(self._state.selection.finding if place == selected else None)

    def _reveal_selected(self) -> None:
        for view in self.views:
            if view.is_selected:
                self.scroller.ensureWidgetVisible(view, 0, GAP_PX)

    def _write_coverage(self) -> None:
        self.coverage.show_page(coverage_page(self._state.current.report))


def _choice(field: str, value: str) -> str:
    if field == "rule":
        return _(RULE_TITLES[value])
    return Severity(value).label if field == "severity" else value


def _offer(combo: QComboBox, field: str, values: list[str]) -> None:
    with QSignalBlocker(combo):
        combo.clear()
        combo.addItem(_(_PROMPTS[field]))
        for value in values[:_MOST_CHOICES]:
            combo.addItem(_choice(field, value), value)
    combo.view().setMinimumWidth(240)
