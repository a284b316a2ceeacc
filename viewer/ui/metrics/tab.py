"""What the metrics tabs share: they work only while in view, and only in the background."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.ui.metrics.buttons import HeaderButton
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import row


class Tab(QWidget):
    is_limited_to_groups = True
    """Whether selecting an iteration, a phase, a layer or a module narrows it."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self.state = state
        self.controls, self.buttons = QWidget(self), row(margin=0)
        """Its buttons, which the metrics pane moves to its header."""
        self.buttons.setSpacing(0)
        self.controls.setLayout(self.buttons)
        self.controls.hide()
        self._is_stale = False
        self._timer = QTimer(self, singleShot=True, interval=0)  # several signals in a row cost one refresh
        self._timer.timeout.connect(self._refresh)
        for signal in (state.part_changed, state.emptied):
            signal.connect(self.forget)
        state.emptied.connect(self.invalidate)
        state.scope_changed.connect(self.invalidate)
        state.theme_changed.connect(self.invalidate)

    def applies(self, analyses: Analyses) -> bool:
        """Whether it has anything to say of a part."""
        return True

    @property
    def has_subject(self) -> bool:
        return self.state.is_open

    def start(self) -> None:
        work, scope = self.prepare(), self.state.scope_work(within_groups=self.is_limited_to_groups)
        self.state.runner.start(self, lambda: work(scope()), self.present)

    def prepare(self) -> Callable[[Scope], Any]:
        """Capture the inputs here, on the GUI thread, and return the work."""
        raise NotImplementedError

    def present(self, result: Any) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        """Drop whatever refers to the part that was current until now."""
        raise NotImplementedError

    def export_button_for(self, what: str, title: str = "", tip: str = "") -> HeaderButton:
        """A button that does `npuscope export WHAT` for the current part."""
        tip = tip or _("Save these figures, for the whole part")
        return HeaderButton("ph.export", title or _("Export…"), tip, partial(self.state.export, self, what))

    def invalidate(self) -> None:
        self._is_stale = True
        self.state.runner.cancel(self)
        self._timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def _refresh(self) -> None:
        if self._is_stale and self.isVisible() and self.has_subject:
            self._is_stale = False
            self.start()


def scope_text(state: ViewState) -> str:
    """The groups, the range and the filter in words; empty if there are none."""
    limits = [state.within.title] if state.within else []
    if state.time_range:
        begin, end = map(state.current.part.time_unit.duration, state.time_range)
        limits.append(_("{begin} to {end}").format(begin=begin, end=end))
    if state.filter.bound is not None:
        limits.append(_("bound {bound}").format(bound=state.filter.bound.label))
    limits += state.filter.legend_labels
    if state.filter.matches is not None:
        limits.append(_("search matches"))
    return " · ".join(limits)
