"""Takes the user to any target in the workspace, reading its part first if that is not in memory."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.scope import TimeRange, shifted
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.messages import _
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.inside import AnalysedKernel, open_kernel
from viewer.core.workspace.opening import PartGroup, part_named, read_part_group
from viewer.core.workspace.pointing import selection_at, target_of
from viewer.core.workspace.run import Run
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import Target
from viewer.ui.state.colouring import ColourBy
from viewer.ui.state.view_state import ViewState


class Navigator(QObject):
    bound_for_changed = Signal()
    job_wanted = Signal()
    """The history has led back to a job as a whole."""
    selection_reached = Signal()

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._state = state
        self._being_read: Target | None = None
        state.link_followed.connect(self._follow_link)
        state.runner.ended.connect(self._notice_end)

    @property
    def bound_for(self) -> Target | None:
        """The part that is being read, or else the current one."""
        return self._being_read or (self._state.current.outer.whole if self._state.is_open else None)

    def choose(self, run: Run, part: str = "") -> None:
        """Go to a part of a run: by default the one that was looked at last, or else the first."""
        self.go(Target(run.key, part))

    def step_run(self, step: int) -> None:
        runs, here = self._state.workspace.runs, self.bound_for
        readable = [run for run in runs if not run.failure or (here and run.key == here.run)]
        if here and 0 <= (place := [run.key for run in readable].index(here.run) + step) < len(readable):
            self.choose(readable[place])

    def step_part(self, step: int) -> None:
        here = self.bound_for
        if here and (run := self._state.workspace.run(here.run)) and here.part in (names := run.part_names):
            place = names.index(here.part) + step
            if 0 <= place < len(names):
                self.choose(run, names[place])

    def back(self) -> None:
        if self._state.history.can_go_back:
            self.go(self._state.history.back(), remember=False)

    def forward(self) -> None:
        if self._state.history.can_go_forward:
            self.go(self._state.history.forward(), remember=False)

    def go(self, target: Target, *, remember: bool = True) -> None:
        state, name = self._state, target.part or None
        run = state.workspace.run(target.run)
        if run is None:
            return
        self.stop()
        if target.is_job:
            if state.is_open and state.current.run is not run:
                self.go(Target(run.key, ""), remember=False)
            self.job_wanted.emit()
            return
        if part_group := state.workspace.in_memory(run, name):
            self._arrive(target, remember, part_group)
            return
        arrive = partial(self._arrive, target, remember)
        state.runner.start(self, partial(read_part_group, run, name), arrive, self._fail)
        state.runner.progressed.emit(self, _("Reading {name}").format(name=name or state.workspace.label(run)), None)
        self._being_read = target
        self.bound_for_changed.emit()

    def return_inside(self, target: Target, in_view: TimeRange | None) -> None:
        """Go back into a kernel of the current part, which has been read anew."""

        def arrive(kernel: AnalysedKernel | None) -> None:
            self._arrive_inside(target, False, kernel)
            if in_view and kernel and self._state.kernel is kernel:
                self._state.viewport.recall(in_view)

        assert target.kernel is not None
        self._state.runner.start(self, partial(open_kernel, self._state.current, target.kernel), arrive, self._fail)

    def stop(self) -> None:
        self._state.runner.cancel(self)

    def enter(self, part: AnalysedPart, *, remember: bool = True) -> None:
        """Show a part as a whole, with its first finding selected."""
        state, viewport = self._state, self._state.viewport
        is_first, was_at_home = not state.is_open, viewport.is_at_home and not state.kernel
        selection = Selection.of_finding(part.report, 0) if part.report.findings else Selection()
        state.stand_on(part, selection, reveal=False, remember=remember)
        if is_first:
            viewport.start_afresh()
        elif was_at_home or not viewport.touches(state.shown.home_ns or viewport.home_ns):
            viewport.go_home()
        state.part_chosen.emit()

    def _follow_link(self, destination: object) -> None:
        if isinstance(destination, Target):
            self.go(destination)

    def _arrive(self, target: Target, remember: bool, part_group: PartGroup) -> None:
        state = self._state
        if part_group[0].run not in state.workspace.runs:  # it was closed or reloaded meanwhile
            return
        state.workspace.show(part_group, keeping=state.pinned_parts)
        part = part_named(part_group, target.part)
        place = state.place_in_run
        if place and place.shown.analysed is part and target == target_of(part, place.selection):
            state.come_out(remember=remember)
        elif target.kernel is None:
            if place and place.shown.analysed is part:
                state.come_out(remember=False)
            self._stand_at(target, remember, part)
        elif (kernel := state.kernel) and kernel.outer is part and kernel.whole.kernel == target.kernel:
            self._stand_at(target, remember, kernel)
        else:
            if not state.is_open or state.current.outer is not part:
                self.enter(part, remember=False)
            arrive = partial(self._arrive_inside, target, remember)
            state.runner.start(self, partial(open_kernel, part, target.kernel), arrive, self._fail)
            state.runner.progressed.emit(self, _("Going inside"), None)

    def _arrive_inside(self, target: Target, remember: bool, kernel: AnalysedKernel | None) -> None:
        state = self._state
        if kernel is None:
            state.runner.announced.emit(_("That kernel is no longer there."))
        elif state.is_open and state.current.outer is kernel.outer:
            self._stand_at(replace(target, kernel=kernel.whole.kernel), remember, kernel)

    def _stand_at(self, target: Target, remember: bool, part: AnalysedPart) -> None:
        state = self._state
        is_here = state.is_open and state.current is part
        if target == Target(target.run, target.part, kernel=target.kernel):
            self.enter(part, remember=remember)
        elif target.bound is not None and is_here:
            self._filter_by(target.bound)
        elif target.time_range:
            if not is_here:
                self.enter(part, remember=remember)
            time_range = shifted(target.time_range, -state.shown.origin_ns)
            state.viewport.frame(*time_range)
            state.set_time_range(time_range)
        elif target.graph and target.graph.level is Level.CHAIN and is_here and not len(target.tasks):
            state.show_chain(True)
        else:
            standing_at = state.selection.viewpoint if is_here else Viewpoint()
            selection = selection_at(part, target, standing_at)
            if not is_here and (not selection or target.kernel):
                self.enter(part, remember=False)
            state.stand_on(part, selection, remember=remember)
            self.selection_reached.emit()
            if target.lead_up:
                self._show_lead_up(target.lead_up)
                state.runner.announced.emit(target.title)

    def _show_lead_up(self, lead_up: TimeRange) -> None:
        """With the whole of the kernel that was selected for it."""
        state, task = self._state, self._state.selection.task
        begin_ns = lead_up[0] if task is None else min(lead_up[0], int(state.current.part.tasks.start_ns[task]))
        state.viewport.frame(*shifted((begin_ns, lead_up[1]), -state.shown.origin_ns))

    def _filter_by(self, bound: Bound) -> None:
        state = self._state
        state.set_colour_by(ColourBy.BOUND)
        state.clear_selection()
        state.set_filter(None if bound is state.filter.bound else bound, state.filter.matches)

    def _fail(self, message: str) -> None:
        self._state.runs_changed.emit()  # the run now knows that this part is lost
        self._state.runner.failed.emit(message)

    def _notice_end(self, key: object) -> None:
        if key is self:
            self._being_read = None
            self.bound_for_changed.emit()
