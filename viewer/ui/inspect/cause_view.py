"""The card of one cause, with a way to step through its findings."""

from bisect import bisect_left

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from viewer.core.checks.causes import FindingGroup
from viewer.core.messages import _
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.finding import finding_card
from viewer.core.pages.page import Card
from viewer.core.pages.text import RichText
from viewer.ui.widgets.cards import CardView
from viewer.ui.widgets.stepper import Stepper


class CauseView(CardView):
    chosen = Signal(int)  # a finding's number in the report

    def __init__(self, evidence: Evidence, group: FindingGroup) -> None:
        super().__init__(Card("", RichText(), RichText()), in_full=False)
        self._evidence = evidence
        self.stepper = Stepper(_("Previous finding with this cause"), _("Next finding with this cause"))
        self.lines.addWidget(self.stepper)
        self.stepper.stepped.connect(self._step)
        self.show_cause(group)

    def show_cause(self, group: FindingGroup) -> None:
        self.group = group
        self.stepper.setVisible(len(group.places) > 1)
        self._show(group.places[0], is_selected=False)

    def show_selection(self, number: int | None) -> None:
        """Unfold to the selected finding, which is one of this cause's, or fold with None."""
        if number is not None:
            self._show(number, is_selected=True)
        elif self.is_selected:
            self._show(self.number, is_selected=False)

    def unfold(self) -> None:
        """It unfolds by being selected, so that the other panes show the same finding."""
        self.chosen.emit(self.number)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.unfold()

    @property
    def _position(self) -> int:
        return bisect_left(self.group.places, self.number)

    def _step(self, step: int) -> None:
        self.chosen.emit(self.group.places[(self._position + step) % len(self.group.places)])

    def _show(self, number: int, *, is_selected: bool) -> None:
        self.number, self.is_selected = number, is_selected
        self.show_card(finding_card(self._evidence, self.group, number), in_full=is_selected)
        message = _("{number:,} of {count:,} with this cause")
        self.stepper.label.setText(message.format(number=self._position + 1, count=len(self.group.places)))
        self.setProperty("selected", is_selected)
        self.style().polish(self)  # or the style sheet would not see that
