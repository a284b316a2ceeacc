"""The Findings pane: what the rules found, and how much they could look at."""

from pathlib import Path

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QSplitter, QWidget

from viewer.core import units
from viewer.core.checks.findings import Category, Coverage, Report, Status
from viewer.core.export.report import report_document, write_report_csv
from viewer.core.export.writer import write_json
from viewer.ui.inspect.findings_model import FindingDelegate, FindingsModel
from viewer.ui.navigation import step_finding
from viewer.ui.state import ViewState
from viewer.ui.theme import theme
from viewer.ui.widgets.controls import column, narrow_combo, row, tool_button
from viewer.ui.widgets.page import Html, Page, PageView, bold, coloured, join
from viewer.ui.widgets.saving import save
from viewer.ui.widgets.table import CopyingTableView

_MOST_CHOICES = 500


class FindingsPane(QSplitter):
    def __init__(self, state: ViewState) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._state = state
        self._listed: list[int] = []
        self._is_following = False
        self.model, self.list, self.coverage = FindingsModel(self), CopyingTableView(), PageView()
        self.list.setModel(self.model)
        self.list.setItemDelegate(FindingDelegate(self))
        self.list.horizontalHeader().hide()
        self.filters = {field: narrow_combo(5) for field in ("severity", "rule", "tensor")}
        self.previous_button = tool_button("↑", "Previous finding (Shift+N)", lambda: self.step(-1))
        self.next_button = tool_button("↓", "Next finding (N)", lambda: self.step(1))
        export = tool_button("Export…", "Save the whole report as CSV or JSON", self.export)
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
        assert self._state.study is not None
        report, part, inputs = (
            self._state.current.report,
            self._state.current.part,
            self._state.study.trace.files,
        )

        def write(path: Path) -> None:
            if path.suffix.lower() == ".json":
                write_json(path, report_document(report, part), inputs)
            else:
                write_report_csv(path, report, part, inputs)

        save(self, self._state.jobs, "findings", {".csv": "CSV", ".json": "JSON"}, write)

    def _load(self) -> None:
        findings = self._state.current.report.findings
        for field, combo in self.filters.items():
            _offer(combo, field, sorted({str(value) for finding in findings if (value := getattr(finding, field))}))
        self.model.collapsed.clear()
        self._browser.setVisible(bool(findings))
        self.setStretchFactor(0, 1 if len(findings) < 8 else 3)
        self.setSizes([140 + 20 * min(len(findings), 12), 110])
        self._relist()

    def _relist(self) -> None:
        findings = self._state.current.report.findings
        self._listed = list(range(len(findings)))
        for field, combo in self.filters.items():
            if wanted := combo.currentData():
                self._listed = [place for place in self._listed if getattr(findings[place], field) == wanted]
        self.model.show(findings, self._listed)
        self._follow_selection()

    def _follow_selection(self) -> None:
        finding, model = self._state.selection.finding, self.model
        self._is_following = True
        if (
            finding is not None
            and finding < len(model.findings)
            and model.findings[finding].category in model.collapsed
        ):
            model.toggle(model.findings[finding].category)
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
        if isinstance(row, Category):
            self.model.toggle(row)
        else:
            self._state.select_finding(row)  # again, if it is the current one, to bring it back into view

    def _write_coverage(self) -> None:
        self.coverage.show_page(coverage_page(self._state.current.report))


def _offer(combo: QComboBox, field: str, values: list[str]) -> None:
    with QSignalBlocker(combo):
        combo.clear()
        combo.addItem(field.capitalize() + "…")
        for value in values[:_MOST_CHOICES]:
            combo.addItem(value.removeprefix("rule_").replace("_", " ") if field == "rule" else value, value)
    combo.view().setMinimumWidth(180)


def coverage_page(report: Report) -> Page:
    page = Page(theme())
    ran = [entry for entry in report.coverage if entry.checked]
    words = {Status.PASS: "Passed", Status.FAIL: "Failed", Status.UNCHECKED: "Not checked"}
    colours = {
        Status.PASS: page.theme.good,
        Status.FAIL: page.theme.categories[0],
        Status.UNCHECKED: page.theme.categories[1],
    }
    verdict = coloured(colours[report.status], bold(words[report.status]))
    if all(entry.reason == report.coverage[0].reason for entry in report.coverage) and not ran:
        page.paragraph(verdict, ". ", report.caveat)
        return page
    skipped = sum(entry.skipped for entry in report.coverage)
    extent = f"{len(ran)} of {len(report.coverage)} rules ran" + (
        f", skipping {units.counted(skipped, 'item')}." if skipped else "."
    )
    page.paragraph(verdict, f": {report.tally}. {extent} ", bold(report.caveat))
    page.facts((entry.title, _extent(page, entry)) for entry in ran)
    idle: dict[str, list[str]] = {}
    for entry in report.coverage:
        if not entry.checked:
            idle.setdefault(_why(entry) or "nothing to check", []).append(entry.title.lower())
    for reason, titles in idle.items():
        page.paragraph(page.faint(f"Not run: {units.listed(titles)} ({reason})."))
    return page


def _extent(page: Page, entry: Coverage) -> Html:
    return join(units.counted(entry.checked, entry.unit), page.faint(f" · {_why(entry)}" if entry.reason else ""))


def _why(entry: Coverage) -> str:
    return f"skipped {entry.reason}" if entry.skipped else entry.reason
