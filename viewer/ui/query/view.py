"""An editor above its result, beside the tables that it can name. Only the user runs a query."""

from functools import partial

import pyarrow as pa
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QPlainTextEdit, QPushButton, QStackedWidget, QWidget

from viewer.core.errors import RefusalError
from viewer.core.export.query import write_result
from viewer.core.messages import _, ngettext
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, coloured
from viewer.core.query.examples import EXAMPLES
from viewer.core.query.results import QueryResult
from viewer.core.query.running import ListedTable, declared_tables, list_tables, run_query
from viewer.core.query.runs import QueriedRun, open_runs
from viewer.ui.query.editor import SqlEditor
from viewer.ui.query.table_list import TableList
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.answer_layout import shared_out
from viewer.ui.widgets.controls import column, faint_label, menu_text, row
from viewer.ui.widgets.page_view import FittedPageView
from viewer.ui.widgets.panel import Panel
from viewer.ui.widgets.saving import TABLE_FORMATS
from viewer.ui.widgets.table import SortableTable

_MOST_SLICES_LOOKED_INTO = 100_000
"""Finding which columns a larger part has would take seconds, and slow the first query."""


class QueryView(QWidget):
    followed = Signal(object)
    """With a row's `Target`."""
    changed = Signal()
    """A query has begun or ended."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.result: QueryResult | None = None
        self._listed: list[object] = []
        """The runs and the job that the list of tables is for."""
        self.editor, self.table_list, self.table = SqlEditor(), TableList(), SortableTable(state.runner)
        self.error, self.notes, self.status = (
            QPlainTextEdit(readOnly=True),
            FittedPageView(_("Notes"), 64),
            faint_label(wrap=True),
        )
        self.run_button, self.cancel_button = QPushButton(_("Run (Ctrl+Enter)")), QPushButton(_("Cancel"))
        self.examples, self.export_button = QMenu(self), QPushButton(_("Export…"))
        self._outcome = QStackedWidget()
        self._assemble()

        self.run_button.clicked.connect(self.run)
        self.cancel_button.clicked.connect(self.cancel)
        self.export_button.clicked.connect(self.export)
        self.editor.run_wanted.connect(self.run)
        self.table.row_activated.connect(self._follow)
        self.table_list.name_chosen.connect(self._insert)
        state.runner.ended.connect(self._notice_end)
        state.theme_changed.connect(self.editor.highlighter.rehighlight)
        state.theme_changed.connect(self._show_notes)
        for signal in (state.runs_changed, state.emptied):
            signal.connect(self._follow_runs)
        self._show(None)

    @property
    def is_running(self) -> bool:
        return self._state.runner.is_running(self)

    def run(self) -> None:
        work = partial(_run, open_runs(self._state.workspace), self.editor.toPlainText())
        self._state.runner.start(self, work, lambda outcome: self._show(*outcome), self._show_error)
        self._show(None, status=_("Running the query"))

    def cancel(self) -> None:
        self._state.runner.cancel(self)

    def export(self) -> None:
        if self.result:
            self._state.saver.save(self, "query", TABLE_FORMATS, partial(write_result, self.result))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_runs()

    def _assemble(self) -> None:
        self.error.setFont(self.editor.font())
        self.error.setFrameShape(QFrame.Shape.NoFrame)
        self.editor.setFrameShape(QFrame.Shape.NoFrame)
        self.error.document().setDocumentMargin(8)
        self.status.setIndent(8)
        examples = QPushButton(_("Examples"))
        examples.setMenu(self.examples)
        self._outcome.addWidget(self.table)
        self._outcome.addWidget(self.error)
        below = QWidget()
        below.setLayout(column(self._outcome, self.notes, grow=self._outcome))
        outcome = row(self.status, self.export_button, grow=self.status, margin=0)
        sql = Panel(self.editor, "SQL", None, examples, self.cancel_button, self.run_button)
        work = shared_out(Qt.Orientation.Vertical, (sql, 30), (Panel(below, _("Result"), outcome), 70))
        self.setLayout(column(shared_out(Qt.Orientation.Horizontal, (work, 64), (Panel(self.table_list), 36))))
        for widget, name in ((self.editor, "SQL"), (self.table, _("Result")), (self.error, _("The query failed."))):
            widget.setAccessibleName(name)

    def _follow_runs(self) -> None:
        """The list is made only while it is in view. A result stays, unless nothing is open."""
        workspace, runner = self._state.workspace, self._state.runner
        if not (workspace.runs or workspace.lone_job):
            self.cancel()
            runner.cancel(self.table_list)
            self._listed = []
            self._show(None)
        elif self.isVisible() and self._listed != [*workspace.runs, workspace.lone_job]:
            self._listed = [*workspace.runs, workspace.lone_job]
            if self._state.is_open:  # until it is known which columns this input has
                self._show_tables(declared_tables(self._state.current.outer.analyses))
            work = partial(list_tables, open_runs(workspace), _MOST_SLICES_LOOKED_INTO)
            runner.start(self.table_list, work, lambda listing: self._show_tables(listing[0]))

    def _show_tables(self, tables: list[ListedTable]) -> None:
        self.table_list.show_tables(tables)
        self.editor.columns_by_table = {table.spec.sql_name: [c.key for c in table.columns] for table in tables}
        examples = [example for example in EXAMPLES if example.table in self.editor.columns_by_table]
        self.examples.clear()
        for example in examples:
            self.examples.addAction(menu_text(_(example.title)), partial(self._run_example, example.sql))
        if examples and not self.editor.toPlainText():
            self.editor.replace_text(examples[0].sql)

    def _run_example(self, sql: str) -> None:
        self.editor.replace_text(sql)
        self.run()

    def _insert(self, name: str) -> None:
        self.editor.insertPlainText(name)
        self.editor.setFocus()

    def _show(self, result: QueryResult | None, cells: pa.Table | None = None, status: str = "") -> None:
        self.result = result
        self.table.show_table(pa.table({}) if cells is None else cells, result.columns if result else (), as_given=True)
        if result:
            status = ngettext("{count:,} row", "{count:,} rows", len(result.table)).format(count=len(result.table))
            if result.leads_to_timeline and len(result.table):
                status += " · " + _("Double-click a row to see it on the timeline.")
        self._outcome.setCurrentWidget(self.table)
        self._show_notes()
        self._show_status(status)

    def _show_notes(self) -> None:
        page, notes = Page(), self.result.notes if self.result else ()
        for note in notes:
            page.paragraph(coloured(Hue.FAINT, _(note)))
        self.notes.show_page(page)
        self.notes.setVisible(bool(notes))

    def _show_error(self, message: str) -> None:
        self.error.setPlainText(message)
        self._outcome.setCurrentWidget(self.error)
        self._show_status(_("The query failed."))

    def _show_status(self, status: str) -> None:
        self.status.setText(status)
        self.cancel_button.setEnabled(self.is_running)
        self.export_button.setEnabled(self.result is not None)
        self.changed.emit()

    def _notice_end(self, key: object) -> None:
        if key is self:  # a result or an error, if there is one, comes next
            self._show_status(_("The query was cancelled."))

    def _follow(self, table_row: int) -> None:
        if self.result is None:
            return
        try:
            target = self.result.target_of(table_row)
        except RefusalError as refusal:
            self.status.setText(_(refusal.message))
            return
        if self._state.workspace.run(target.run):
            self.followed.emit(target)
        else:
            self.status.setText(_("This row's run is no longer open."))


def _run(runs: list[QueriedRun], sql: str) -> tuple[QueryResult, pa.Table]:
    result = run_query(runs, sql)
    return result, result.flat_table()
