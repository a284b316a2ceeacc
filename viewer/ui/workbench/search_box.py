"""Search: dims what does not match, narrows the metrics to what does, and steps through the matches."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from viewer.core.analysis.lookup.search import Matches, search
from viewer.core.messages import _, ngettext
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import faint_label, row, tool_button
from viewer.ui.widgets.page_view import tooltip

_TYPING_PAUSE_MS, _WIDTH_PX = 150, 250


class SearchBox(QWidget):
    def __init__(self, state: ViewState, after_leaving: QWidget) -> None:
        super().__init__()
        self._state, self._after_leaving = state, after_leaving
        self._place: int | None = None
        self._pending_step = 0
        self._has_matches = False
        self.edit = QLineEdit(placeholderText=_("Search name, tensor, file:line"))
        self.edit.setAccessibleName(_("Search"))
        self.edit.setToolTip(_("Find a name, id, tensor or file:line (/). Enter steps through the matches."))
        self.regex, self.count = tool_button(".*", _("Search with a regular expression")), faint_label()
        self.regex.setCheckable(True)
        self.regex.setCursor(Qt.CursorShape.ArrowCursor)
        self.edit.setLayout(row(None, self.count, self.regex, margin=2))
        self.setLayout(row(self.edit, margin=0))
        self.setFixedWidth(_WIDTH_PX)
        self._show_count("")
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._timer.timeout.connect(self._search)
        self.edit.textChanged.connect(self._restart_timer)
        self.edit.installEventFilter(self)
        self.regex.toggled.connect(self._search)
        state.emptied.connect(self._drop)
        state.run_changed.connect(self._drop)
        state.part_changed.connect(self._search)
        state.scope_changed.connect(self._notice_clearing)

    def begin(self) -> None:
        self.edit.setFocus()
        self.edit.selectAll()

    def step(self, step: int) -> None:
        matches = self._state.filter.matches
        if self._timer.isActive() or self._state.runner.is_running(self):
            self._pending_step = step
        elif matches:
            self._place = (min(step, 0) if self._place is None else self._place + step) % len(matches)
            self._show_count(_("{place:,} of {total:,}").format(place=self._place + 1, total=len(matches)))
            if self._place < len(matches.slices):
                self._state.select_slice(int(matches.slices[self._place]))
            else:
                self._state.select_task(int(matches.untimed_tasks[self._place - len(matches.slices)]))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.key() not in (
            Qt.Key.Key_Return,
            Qt.Key.Key_Enter,
            Qt.Key.Key_Escape,
        ):
            return False
        event.accept()  # ahead of the window's own shortcuts
        if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
            self.edit.clear()
            self._after_leaving.setFocus()
        elif event.type() == QEvent.Type.KeyPress:
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        return True

    def _show_count(self, text: str) -> None:
        self.count.setText(text)
        self.edit.setTextMargins(0, 0, self.count.sizeHint().width() + self.regex.sizeHint().width(), 0)

    def _restart_timer(self) -> None:
        self._timer.start()

    def _search(self) -> None:
        state, text, as_regex = self._state, self.edit.text(), self.regex.isChecked()
        self._timer.stop()
        state.runner.cancel(self)
        if state.is_open and text:
            part = state.current.part
            state.runner.start(self, lambda: search(part, text, as_regex), self._show, self._show_mistake)
        elif state.is_open and (state.filter.matches is not None or self.count.text()):
            self._show(None)

    def _show(self, matches: Matches | None) -> None:
        self._place, step, self._pending_step = None, self._pending_step, 0
        self._has_matches = matches is not None
        self.count.setToolTip("")
        self._state.set_filter(self._state.filter.bound, matches)
        if matches is None:
            self._show_count("")
        else:
            self._show_count(ngettext("{count:,} match", "{count:,} matches", len(matches)).format(count=len(matches)))
        if step:
            self.step(step)

    def _show_mistake(self, cause: str) -> None:
        self._show(None)
        self._show_count(_("invalid pattern"))
        self.count.setToolTip(tooltip(cause))

    def _notice_clearing(self) -> None:
        """Another pane dropped the filter."""
        if self._has_matches and self._state.filter.matches is None and not self._state.runner.is_running(self):
            self._drop()

    def _drop(self) -> None:
        self.edit.clear()
        self._timer.stop()
        self._state.runner.cancel(self)
        self._pending_step, self._has_matches = 0, False
        self._show_count("")
