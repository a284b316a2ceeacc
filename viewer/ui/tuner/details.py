"""Beside the table: the selected case, the best case of each problem, and what they would save."""

from functools import partial

from PySide6.QtGui import QFontDatabase, QGuiApplication, QTextOption
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTabWidget, QWidget

from viewer.core.messages import _
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.sweep import best_cases_page, model_page
from viewer.core.tuner.printing import case_block, catlass_types
from viewer.core.workspace.target import SweepCase
from viewer.ui.state.view_state import ViewState
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.controls import column, row, show_tab, tool_button
from viewer.ui.widgets.page_view import PageView


class CaseDetails(QTabWidget):
    def __init__(self, state: TunerState, view_state: ViewState) -> None:
        super().__init__(documentMode=True)
        self._state, self._view_state, self._code = state, view_state, ""
        self.block = QPlainTextEdit(readOnly=True, placeholderText=_("Select a case to see it as the tuner prints it"))
        self.block.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self.block.setTabChangesFocus(True)
        self.block.setFrameShape(QFrame.Shape.NoFrame)
        self.block.setAcceptDrops(False)  # files dropped here are for the window
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPixelSize(11)
        self.block.setFont(font)
        self.problems, self.model = PageView(_("Best of each problem")), PageView(_("In the model"))
        self._selected = QWidget()
        self.addTab(self._selected, _("Selected"))
        self.addTab(self.problems, _("Each problem"))
        self.addTab(self.model, _("In the model"))
        self.copy_button = tool_button(_("Copy case"), _("Copy the selected case as the tuner prints it"), self._copy)
        self.code_button = tool_button(_("Copy C++"), _("Copy its tile and swizzle types for CATLASS"), self._copy_code)
        self.mark_button = tool_button("", _("Hold every case against this configuration"), state.toggle_baseline)
        buttons = row(self.mark_button, None, self.code_button, self.copy_button)
        self._selected.setLayout(column(self.block, buttons, grow=self.block))
        self.block.setAccessibleName(_("Selected case"))
        self.model.followed.connect(view_state.link_followed)
        for signal in (
            view_state.part_changed,
            view_state.emptied,
            view_state.hints_changed,
            view_state.theme_changed,
        ):
            signal.connect(self._total_for_the_model)
        state.baseline_changed.connect(self._show_case)
        self.problems.followed.connect(self._reveal)
        state.opened.connect(self._open)
        state.selected.connect(self._show_case)

    def show_block(self) -> None:
        self.setCurrentWidget(self._selected)

    def list_problems(self) -> None:
        if (sweep := self._state.cases) is not None:
            work = partial(best_cases_page, sweep, self._state.ranking)
            self._state.runner.start(self.problems, work, self.problems.show_page)

    def _reveal(self, case: SweepCase) -> None:
        self._state.reveal(case.row)

    def _open(self) -> None:
        has_several = len(self._state.ranking.best) > 1
        show_tab(self, 1, has_several)
        self.setCurrentIndex(int(has_several))
        self.problems.show_page(Page())
        self.list_problems()
        self._total_for_the_model()

    def _total_for_the_model(self) -> None:
        view, sweep = self._view_state, self._state.cases
        has_both = sweep is not None and view.is_open
        show_tab(self, self.indexOf(self.model), has_both)
        view.runner.cancel(self)
        self.model.show_page(Page())
        if sweep is not None and has_both:
            evidence, efficiency = Evidence(view.current), view.current.analyses.efficiency(view.hints)
            work = partial(model_page, sweep, evidence, efficiency, view.shown.title)
            view.runner.start(self, work, self.model.show_page)

    def _show_case(self) -> None:
        sweep, case = self._state.cases, self._state.case
        block, self._code, is_measured = "", "", False
        if sweep is not None and case is not None:
            block, self._code, is_measured = (
                case_block(sweep, case),
                catlass_types(sweep, case),
                sweep.is_measured[case],
            )
        self.block.setPlainText(block.removesuffix("\n"))
        self.copy_button.setEnabled(bool(block))
        self.code_button.setEnabled(bool(self._code))
        self.mark_button.setEnabled(bool(is_measured))
        self.mark_button.setText(_("Unmark") if case in self._state.baseline else _("Mark as mine"))

    def _copy_code(self) -> None:
        QGuiApplication.clipboard().setText(self._code)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.block.toPlainText() + "\n")
