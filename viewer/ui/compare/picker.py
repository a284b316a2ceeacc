"""The controls that pick one side: its run, its part and its steps."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from viewer.core.compare.timing import Per, are_steps_comparable
from viewer.core.messages import _
from viewer.core.pages.comparison import step_title
from viewer.core.workspace.picks import Pick
from viewer.ui.compare.state import ComparisonState
from viewer.ui.widgets.controls import faint_label, narrow_combo, row
from viewer.ui.widgets.page_view import tooltip

_MOST_STEPS_LISTED = 2000


class SidePicker(QWidget):
    def __init__(self, state: ComparisonState, is_base: bool) -> None:
        super().__init__()
        self._state, self._is_base = state, is_base
        self.run, self.part, self.step = narrow_combo(10), narrow_combo(5), narrow_combo(6)
        self._steps: list[int] = []
        side = _("Base") if is_base else _("New")
        for combo, name in ((self.run, _("Run")), (self.part, _("Part")), (self.step, _("Step"))):
            combo.setAccessibleName(f"{side}: {name}")
        title, grid = faint_label(side), QGridLayout(self)
        title.setMinimumWidth(max(map(title.fontMetrics().horizontalAdvance, (_("Base"), _("New")))) + 2)
        grid.setContentsMargins(8, 2, 8, 2)
        grid.setVerticalSpacing(3)
        grid.addWidget(title, 0, 0)
        grid.addWidget(self.run, 0, 1)
        grid.addLayout(row(self.part, self.step, margin=0), 1, 1)
        grid.setColumnStretch(1, 1)
        self.run.activated.connect(self._pick_run)
        self.part.textActivated.connect(self._pick_part)
        self.step.activated.connect(self._pick_step)
        state.asked.connect(self._refresh)
        state.answered.connect(self._refresh)

    @property
    def _pick(self) -> Pick:
        assert self._state.question
        return self._state.question.base if self._is_base else self._state.question.new

    def _refresh(self) -> None:
        question, answer, workspace = self._state.question, self._state.answer, self._state.workspace
        if question is None:
            return
        pick = self._pick
        _fill(self.run, map(workspace.label, workspace.runs), workspace.label(pick.run))
        self.run.setCurrentIndex(workspace.runs.index(pick.run))  # two may have one label
        self.run.setToolTip(tooltip(str(pick.run.plan.path)))
        _fill(self.part, pick.run.part_names, pick.part)
        self.part.setVisible(self.part.count() > 1)
        timings = [answer.comparison.base.timing, answer.comparison.new.timing] if answer else []
        have_steps = bool(timings) and are_steps_comparable(timings)
        self._steps = list(timings[0 if self._is_base else 1].steps) if have_steps else []
        del self._steps[_MOST_STEPS_LISTED:]
        titles = (step_title(timings[0 if self._is_base else 1], step) for step in self._steps)
        _fill(self.step, [_("Mean step"), _("Whole run"), *titles])
        chosen = 2 + self._steps.index(pick.step) if pick.step in self._steps else 0
        self.step.setCurrentIndex(1 if have_steps and timings[0].per is Per.RUN else chosen)
        self.step.setVisible(have_steps)

    def _pick_run(self, place: int) -> None:
        self._state.pick(self._is_base, Pick.like(self._state.workspace.runs[place], self._pick.part))

    def _pick_part(self, name: str) -> None:
        self._state.pick(self._is_base, replace(self._pick, part=name))

    def _pick_step(self, place: int) -> None:
        question = self._state.question
        assert question
        if place == 1:
            base, new = replace(question.base, step=None), replace(question.new, step=None)
            self._state.ask(replace(question, base=base, new=new, per=Per.RUN))
            return
        question, pick = replace(question, per=Per.STEP), replace(self._pick, step=[None, None, *self._steps][place])
        self._state.ask(replace(question, base=pick) if self._is_base else replace(question, new=pick))


def _fill(combo: QComboBox, items: Iterable[str], current: str = "") -> None:
    combo.clear()
    combo.addItems(list(items))
    combo.setCurrentText(current)
