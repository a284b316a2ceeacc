"""Beside the table of trials: the selected one, and what can be done with it."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QPushButton, QWidget

from viewer.core.errors import NpuscopeError, explained
from viewer.core.messages import _
from viewer.core.pages.page import Page
from viewer.core.pages.trials import edits_to_paste, trial_name, trial_page
from viewer.core.workspace.trial_captures import capture_folder
from viewer.ui.tuner.state import TunerState
from viewer.ui.widgets.controls import column, row
from viewer.ui.widgets.page_view import PageView


class TrialDetails(QWidget):
    captures_wanted = Signal(object)
    """Labels by folder: one capture to look at, or the base's and another to compare."""

    def __init__(self, state: TunerState) -> None:
        super().__init__()
        self._state, self.page = state, PageView(_("Selected trial"))
        self.buttons: dict[QAction, QPushButton] = {}
        self.open_action = self._add(_("Open Its Capture"), _("Open"), self.open)
        self.compare_action = self._add(_("Compare It with the Base"), _("Compare with base"), self.compare)
        self.copy_action = self._add(_("Copy Its Edits"), _("Copy edits"), self._copy)
        self.setLayout(column(self.page, row(*self.buttons.values(), None), grow=self.page))
        state.selected.connect(self.refresh)
        state.grew.connect(self._follow_growth)

    def open(self) -> None:
        self._ask_for(self._state.case)

    def compare(self) -> None:
        if (trials := self._state.trials) is not None and self.compare_action.isEnabled():
            self._ask_for(trials.base, self._state.case)

    def refresh(self, *, keep_scroll: bool = False) -> None:
        trials, case, able = self._state.trials, self._state.case, (False, False, False)
        if trials is None or case is None:
            self.page.show_page(Page())
        else:
            self.page.show_page(trial_page(trials, self._state.ranking, case), keep_scroll=keep_scroll)
            has_capture, base = bool(trials.capture[case]), trials.base
            has_base = base is not None and base != case and bool(trials.capture[base])
            able = has_capture, has_capture and has_base, bool(edits_to_paste(trials, case))
        for (action, button), is_enabled in zip(self.buttons.items(), able, strict=True):
            action.setEnabled(is_enabled)
            button.setEnabled(is_enabled)

    def _add(self, title: str, short_title: str, act: Callable[[], None]) -> QAction:
        action, button = QAction(title, self, enabled=False), QPushButton(short_title)
        button.setToolTip(title)
        button.clicked.connect(action.trigger)
        action.triggered.connect(act)
        self.buttons[action] = button
        return action

    def _follow_growth(self) -> None:
        self.refresh(keep_scroll=True)

    def _ask_for(self, *cases: int | None) -> None:
        trials, rows = self._state.trials, [case for case in cases if case is not None]
        if trials is None or not rows:
            return
        if not trials.capture[rows[-1]]:
            self._state.runner.announced.emit(_("{trial} has no capture.").format(trial=trial_name(trials, rows[-1])))
            return
        try:
            captures = {capture_folder(trials, case): trial_name(trials, case) for case in rows}
        except NpuscopeError as error:
            self._state.runner.failed.emit(_(explained(error)))
        else:
            self.captures_wanted.emit(captures)

    def _copy(self) -> None:
        trials, case = self._state.trials, self._state.case
        if trials is not None and case is not None:
            QGuiApplication.clipboard().setText(edits_to_paste(trials, case))
            self._state.runner.announced.emit(_("Copied the edits"))
