"""The Findings pane: what the rules found, and how much they could look at."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QSplitter, QWidget

from viewer.core.checks.causes import FindingGroup
from viewer.core.checks.findings import Finding, Severity
from viewer.core.checks.registry import RULES
from viewer.core.export.report import report_document, write_report_csv
from viewer.core.export.writer import Inputs, write_json
from viewer.core.messages import N_, _
from viewer.core.pages.coverage import coverage_page
from viewer.ui.controllers.moves import step_finding
from viewer.ui.inspect.findings_model import FindingDelegate, FindingsModel
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, narrow_combo, row, tool_button
from viewer.ui.widgets.copying_view import CopyingTableView
from viewer.ui.widgets.page_view import PageView

_MOST_CHOICES = 500
_FIELDS: dict[str, Callable[[Finding], str | None]] = {
    "severity": lambda finding: finding.severity,
    "rule": lambda finding: finding.rule,
    "tensor": lambda finding: finding.tensor,
}


_PROMPTS = {"severity": N_("Severity…"), "rule": N_("Rule…"), "tensor": N_("Tensor…")}
_RULE_TITLES = {rule.name: rule.title for rule in RULES}


class FindingsPane(QSplitter):
    def __init__(self, state: ViewState) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._state = state
        self._listed: list[int] = []
        self._is_following = False
        self.model, self.list, self.coverage = FindingsModel(self), CopyingTableView(state.runner), PageView()
        self.list.show_model(self.model, self.model.lines_at)
        self.list.setItemDelegate(FindingDelegate(self))
        self.list.horizontalHeader().hide()
        self.filters = {field: narrow_combo(5) for field in _FIELDS}
        self.previous_button = tool_button("↑", _("Previous finding (Shift+N)"), lambda: self.step(-1))
        self.next_button = tool_button("↓", _("Next finding (N)"), lambda: self.step(1))
        export = tool_button(_("Export…"), _("Save the whole report as CSV or JSON"), self.export)
        self._browser = QWidget()
        controls = row(*self.filters.values(), self.previous_button, self.next_button, export)
        self._browser.setLayout(column(controls, self.list, grow=self.list))
        self.coverage.setMinimumHeight(56)
        self.addWidget(self._browser)
        self.addWidget(self.coverage)
        self.setStretchFactor(1, 1)

        state.part_changed.connect(self._load)
        state.looks_changed.connect(self._write_coverage)
        state.selection_changed.connect(self._follow_selection)
        for combo in self.filters.values():
            combo.currentIndexChanged.connect(self._relist)
        self.list.selectionModel().currentRowChanged.connect(self._choose)
        self.list.clicked.connect(self._click)

    def step(self, step: int) -> None:
        step_finding(self._state, self._listed, step)

    def export(self) -> None:
        report, part = self._state.current.report, self._state.current.part

        def write(path: Path, inputs: Inputs) -> None:
            if path.suffix.lower() == ".json":
                write_json(path, report_document(report, part), inputs)
            else:
                write_report_csv(path, report, part, inputs)

        self._state.saver.save(self, "findings", {".csv": "CSV", ".json": "JSON"}, write)

    def _load(self) -> None:
        findings = self._state.current.report.findings
        for field, combo in self.filters.items():
            _offer(combo, field, sorted({str(value) for finding in findings if (value := _FIELDS[field](finding))}))
        self.model.collapsed.clear()
        self._browser.setVisible(bool(findings))
        self.setStretchFactor(0, 1 if len(findings) < 8 else 3)
        self.setSizes([140 + 20 * min(len(findings), 12), 110])
        self._relist()

    def _relist(self) -> None:
        findings = self._state.current.report.findings
        wanted = {field: combo.currentData() for field, combo in self.filters.items() if combo.currentData()}
        listed = [
            group
            for group in self._state.current.finding_groups
            if all(_FIELDS[field](group.first) == value for field, value in wanted.items())  # they all agree on these
        ]
        self._listed = [place for group in listed for place in group.places]
        self.model.show(findings, listed)
        self._follow_selection()

    def _follow_selection(self) -> None:
        finding, model = self._state.selection.finding, self.model
        self._is_following = True
        for group in [group for group in model.collapsed if finding in group.places]:
            model.toggle(group)
        if finding is None or finding not in model.rows:
            self.list.selectionModel().clear()
        elif (row := model.rows.index(finding)) != self.list.currentIndex().row():
            self.list.setCurrentIndex(model.index(row))
        self._is_following = False

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following and isinstance(row := self.model.rows[index.row()], int):
            self._state.select_finding(row)

    def _click(self, index: QModelIndex) -> None:
        row = self.model.rows[index.row()]
        if isinstance(row, FindingGroup):
            self.model.toggle(row)
        else:
            self._state.select_finding(row)  # again, if it is the current one, to bring it back into view

    def _write_coverage(self) -> None:
        self.coverage.show_page(coverage_page(self._state.current.report))


def _choice(field: str, value: str) -> str:
    if field == "rule":
        return _(_RULE_TITLES.get(value, value)).lower()
    return Severity(value).label if field == "severity" else value


def _offer(combo: QComboBox, field: str, values: list[str]) -> None:
    with QSignalBlocker(combo):
        combo.clear()
        combo.addItem(_(_PROMPTS[field]))
        for value in values[:_MOST_CHOICES]:
            combo.addItem(_choice(field, value), value)
    combo.view().setMinimumWidth(180)
