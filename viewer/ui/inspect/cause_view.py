"""The card of one cause, with a way to step through its findings."""

from bisect import bisect_left

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from viewer.core.checks.causes import FindingGroup
from viewer.core.messages import _
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.finding import finding_card
from viewer.ui.widgets.cards import CardView
from viewer.ui.widgets.stepper import Stepper


class CauseView(CardView):
    chosen = Signal(int)  # a finding's number in the report

    def __init__(self, evidence: Evidence, group: FindingGroup) -> None:
        self.number = group.places[0]
        super().__init__(finding_card(evidence, group, self.number), in_full=False)
        self._evidence, self.group, self.is_selected = evidence, group, False
        self.stepper = Stepper(_("Previous finding with this cause"), _("Next finding with this cause"))
        self.lines.addWidget(self.stepper)
        self.stepper.setVisible(len(group.places) > 1)
        self.stepper.stepped.connect(self._step)
        self._write_position()

    def show_selection(self, number: int | None) -> None:
        """Unfold to the selected finding, which is one of this cause's, or fold with None."""
        if number is None and not self.is_selected:
            return
        self.is_selected, self.number = number is not None, self.number if number is None else number
        self.show_card(finding_card(self._evidence, self.group, self.number), in_full=self.is_selected)
        self._write_position()
        self.setProperty("selected", self.is_selected)
        self.style().polish(self)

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

    def _write_position(self) -> None:
        message = _("{number:,} of {count:,} with this cause")
        self.stepper.label.setText(message.format(number=self._position + 1, count=len(self.group.places)))
