"""The headline of the current part, with its race status."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QPushButton

from viewer.core.messages import _
from viewer.core.pages.coverage import race_status
from viewer.core.pages.headline import part_headline
from viewer.core.pages.page import Headline
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import menu_text
from viewer.ui.widgets.headline import HeadlineStrip

_PILL = "QPushButton {{ color: {ink}; background: {fill}; border-radius: 11px; padding: 3px 11px; font-weight: bold }}"


class PartHeadline(HeadlineStrip):
    def __init__(self, state: ViewState) -> None:
        super().__init__(race_button := QPushButton())
        self._state, self.race_button = state, race_button
        self._asked: tuple[object, ...] = ()
        self._timer = QTimer(self, singleShot=True, interval=0)  # several signals in a row cost one refresh
        self._timer.timeout.connect(self._refresh)
        race_button.setToolTip(_("Show the findings, and what was checked"))
        race_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.followed.connect(state.link_followed)
        for signal in (state.scope_changed, state.cluster_changed, state.hints_changed):
            signal.connect(self._timer.start)
        for signal in (state.part_changed, state.emptied):
            signal.connect(self._forget)
        state.looks_changed.connect(self._show_races)

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def _forget(self) -> None:
        self._state.runner.cancel(self)
        self._asked = ()
        self.show_headline(Headline("…"))

    def _refresh(self) -> None:
        state = self._state
        if state.is_open and self.isVisible():
            asked = state.current, state.shown.on_clock(state.time_range), state.cluster, state.hints
            if asked != self._asked:
                self._asked = asked
                state.runner.start(self, partial(part_headline, *asked), self.show_headline)

    def _show_races(self) -> None:
        status = race_status(self._state.current)
        self.race_button.setVisible(status is not None)
        if status:
            text, hue = status
            ink = theme().palette[hue]
            self.race_button.setText(menu_text(text))
            self.race_button.setStyleSheet(
                _PILL.format(ink=ink, fill=translucent(ink, 28).name(QColor.NameFormat.HexArgb))
            )
