"""What is being compared, and the latest answer. The comparison's widgets observe it and change it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from viewer.core.compare.standings import Standing, standings
from viewer.core.compare.timing import Per, Timing
from viewer.core.messages import ENGLISH, speaking
from viewer.core.model.arrays import Ints
from viewer.core.workspace.picks import ComparedParts, ComparisonRequest, Pick, timings_of
from viewer.core.workspace.run import Run
from viewer.ui.state.view_state import ViewState

_FEWEST_RUNS_RANKED = 3


class ComparisonState(QObject):
    asked = Signal()
    """The question has changed, or is gone."""
    answered = Signal()
    runs_timed = Signal()
    lit = Signal(object, object, bool)
    """The tasks to light in the base and in the new run, and whether to zoom to them."""

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self.workspace, self.runner, self.saver = state.workspace, state.runner, state.saver
        self.question: ComparisonRequest | None = None
        self.answer: ComparedParts | None = None
        self.refusal = ""
        """Why there is no answer."""
        self._timings: dict[tuple[Run, str], Timing | None] = {}
        state.runs_changed.connect(self._follow_runs)

    def ask(self, question: ComparisonRequest) -> None:
        self.question, workspace = question, self.workspace
        part_groups = (workspace.in_memory(pick.run, pick.part) or () for pick in (question.base, question.new))
        in_memory = [*(self.answer.parts if self.answer else ()), *(part for group in part_groups for part in group)]
        with speaking(ENGLISH):  # they go into exports
            labels = {run: workspace.label(run) for run in workspace.runs}
        self.runner.start(self, partial(question.answer, labels, in_memory), self._take, partial(self._take, None))
        self.asked.emit()

    def close(self) -> None:
        if self.question is None:
            return
        self.runner.cancel(self)
        self.runner.cancel(timings_of)
        self.question, self._timings = None, {}
        self._take(None)
        self.asked.emit()

    def pick(self, is_base: bool, pick: Pick) -> None:
        assert self.question
        self.ask(replace(self.question, base=pick) if is_base else replace(self.question, new=pick))

    def light(self, tasks: tuple[Ints, Ints], zoom: bool = False) -> None:
        self.lit.emit(*tasks, zoom)

    def candidates(self) -> list[Pick]:
        """Each open run as it would be picked for the new side; none unless there are enough to rank."""
        question, runs = self.question, self.workspace.runs
        if question is None or len(runs) < _FEWEST_RUNS_RANKED:
            return []
        picked = {question.new.run: question.new, question.base.run: question.base}
        return [picked.get(run) or Pick.like(run, question.new.part, question.new.left_out) for run in runs]

    def standings(self) -> dict[Pick, Standing]:
        """The standings of candidates with known times. Where steps are compared, a run with none has no place."""
        assert self.answer
        base = self.answer.comparison.base.timing
        known = {pick: timing for pick in self.candidates() if (timing := self._timings.get((pick.run, pick.part)))}
        counted = {
            pick: pick.counted(timing, base.per)
            for pick, timing in known.items()
            if base.is_known and timing.is_known and (timing.steps or base.per is Per.RUN)
        }
        ranked = zip(counted, standings(base, list(counted.values())), strict=True)
        return {pick: standing for pick, standing in ranked if not standing.change.obstacles}

    def _take(self, answer: ComparedParts | None, refusal: str = "") -> None:
        self.answer, self.refusal = answer, refusal
        self.answered.emit()
        unknown = [pick for pick in self.candidates() if (pick.run, pick.part) not in self._timings]
        if unknown:
            self.runner.start(timings_of, partial(timings_of, unknown), partial(self._take_timings, unknown))

    def _take_timings(self, picks: list[Pick], timings: list[Timing | None]) -> None:
        self._timings |= {(pick.run, pick.part): timing for pick, timing in zip(picks, timings, strict=True)}
        self.runs_timed.emit()

    def _follow_runs(self) -> None:
        """A run that was reloaded is compared again, and one that was closed ends the comparison."""
        if self.question is None:
            return
        picks = []
        for pick in (self.question.base, self.question.new):
            run = self.workspace.run(pick.run.key)
            if run is None:
                self.close()
                return
            picks.append(replace(pick, run=run, part=Pick.like(run, pick.part).part))
        self.ask(replace(self.question, base=picks[0], new=picks[1]))
