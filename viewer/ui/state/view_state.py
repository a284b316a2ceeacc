"""The one state that all panes observe and change: where in the workspace the user is."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from viewer.core.advice.advising import AdviceReport
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.kernels.bounds import Bound
from viewer.core.analysis.lookup.search import Matches
from viewer.core.analysis.lookup.task_filter import LegendChoice, TaskFilter
from viewer.core.analysis.scope import Scope, TimeRange, scope_of, scope_of_groups, shifted
from viewer.core.cluster.cluster import Cluster
from viewer.core.export.kinds import GRAPH_STATS, TUNER_CASES, export_part
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.messages import _
from viewer.core.model.arrays import Flags, Ints, mask_of, no_rows
from viewer.core.tables.spec import Request
from viewer.core.workspace.analysed import AnalysedPart, PartKey
from viewer.core.workspace.history import History
from viewer.core.workspace.inside import AnalysedKernel
from viewer.core.workspace.job import cluster_around
from viewer.core.workspace.job_advice import AdvisedJob
from viewer.core.workspace.pointing import target_of
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.shown_parts import ShownPart, ShownParts, extent_of, home_of
from viewer.core.workspace.workspace import Workspace
from viewer.ui.background.runner import BackgroundRunner
from viewer.ui.state.colouring import ColourBy, Colouring, Colours
from viewer.ui.state.viewport import Viewport
from viewer.ui.widgets.saving import TABLE_FORMATS, Saver


@dataclass(frozen=True, eq=False)
class Highlight:
    """What stands out in the current part, while the rest is dimmed."""

    tasks: Flags
    other_slices: Flags | None = None
    """Which slices that are no task stand out too."""


@dataclass(frozen=True, eq=False)
class PlaceInRun:
    """Where the user was when they went inside a kernel."""

    shown: ShownPart
    selection: Selection
    in_view: TimeRange
    time_range: TimeRange | None
    filter: TaskFilter
    shows_chain: bool
    colours: Colours


class ViewState(QObject):
    """The state that all panes share. It never waits for a file: `Navigator` and `Opener` read parts, then call it."""

    emptied = Signal()
    """No part is current any more. Panes let go of what they hold."""
    runs_changed = Signal()
    """Which runs are open, what they are called, or how they are aligned."""
    shown_parts_changed = Signal()
    """Which parts are on the timeline, or where on its axis."""
    run_changed = Signal()
    part_changed = Signal()
    going_inside = Signal()
    """The run is about to give way to one of its kernels."""
    level_changed = Signal()
    """The user has gone into a kernel, or come out of one."""
    selection_changed = Signal()
    reveal_wanted = Signal()
    """The selection was made somewhere else, and should be scrolled to."""
    part_chosen = Signal()
    """The part as a whole was asked for, and should be scrolled to."""
    scope_changed = Signal()
    """The time range, the filter, or the groups that the tables are limited to."""
    looks_changed = Signal()
    """Colours, the critical path or the theme. It is sent only while a part is current."""
    theme_changed = Signal()
    sweep_changed = Signal()
    hints_changed = Signal()
    """The device or a typed shape."""
    cluster_changed = Signal()
    """A job has been summarised, or the work on that has begun or ended."""
    advice_report_changed = Signal()
    job_advice_changed = Signal()
    run_derived = Signal(object)
    """With an `Opened` that came from no file, and that should join the runs."""
    comparison_wanted = Signal(object)
    """With its `ComparisonRequest`."""
    link_followed = Signal(object)
    """Any pane may send a link's `Destination`."""

    def __init__(self, parent: QObject | None = None, runner: BackgroundRunner | None = None) -> None:
        super().__init__(parent)
        self.workspace, self.history, self.colours = Workspace(), History(), Colours()
        self.runner, self.viewport = runner or BackgroundRunner(self), Viewport(self)
        self.saver = Saver(self.runner, self.workspace.input_files)
        self.shown_parts: ShownParts = ()
        self.pinned_parts: set[PartKey] = set()
        """Those with a pinned lane, which stay on the timeline."""
        self.time_range: TimeRange | None = None
        """On the shared axis."""
        self.selection, self.filter, self.shows_chain = Selection(), TaskFilter(), False
        self.within: Selection | None = None
        """The groups that the tables are limited to: those last selected, while the selection stays in them."""
        self.highlight: Highlight | None = None
        self.advice_report: AdviceReport | None = None
        """The advice on the current part, once it has been worked out."""
        self.job_advice: AdvisedJob | None = None
        """The same for the job in view."""
        self.place_in_run: PlaceInRun | None = None
        """Set while the current part is the inside of a kernel."""
        self._current: AnalysedPart | None = None

    @property
    def is_open(self) -> bool:
        return self._current is not None

    @property
    def current(self) -> AnalysedPart:
        """The part that the selection is in, and that all panes but the timeline are about."""
        assert self._current is not None
        return self._current

    @property
    def kernel(self) -> AnalysedKernel | None:
        """The current part, if that is the inside of a kernel. It is then alone on the timeline."""
        return self._current if isinstance(self._current, AnalysedKernel) else None

    @property
    def current_place(self) -> int:
        """Its place among the shown parts."""
        return next(place for place, shown in enumerate(self.shown_parts) if shown.analysed is self._current)

    @property
    def shown(self) -> ShownPart:
        return self.shown_parts[self.current_place]

    @property
    def cluster(self) -> Cluster | None:
        """The current run's cluster, once that has been summarised."""
        return self.workspace.clusters.get(self.current.run.plan) if self.is_open else None

    @property
    def hints(self) -> UserHints:
        return self.workspace.hints.get(self.current.run.key, NO_HINTS)

    @property
    def colouring(self) -> Colouring:
        return self.colours.of(self.current)

    def table_request(self) -> Request:
        """For a table of the whole current part. A worker may keep it."""
        cluster = self.cluster
        return Request(self.current.analyses, self.hints, lambda: cluster, source=self.current.outer.kernel_source)

    def scope_work(self, *, within_groups: bool = True) -> Callable[[], Scope]:
        """What works out the scope as it is now. A worker may keep it."""
        part, time_range, passes = self.current.part, self.shown.on_clock(self.time_range), self.filter.passes
        if self.within and within_groups:
            return partial(scope_of_groups, part, self.within.tasks, time_range, passes)
        return partial(scope_of, part, time_range, passes)

    def export(self, parent: QWidget, what: str) -> None:
        """Asks for a file, and does `npuscope export WHAT` for the current part."""
        formats = {GRAPH_STATS: {".json": "JSON"}, TUNER_CASES: {".csv": "mstuner CSV"}}.get(what, TABLE_FORMATS)
        request = replace(self.table_request(), cluster=partial(cluster_around, self.current.run, self.current.part))
        self.saver.save(parent, what, formats, partial(export_part, what, request))

    def empty(self) -> None:
        self._current, self.shown_parts, self.time_range, self.highlight = None, (), None, None
        self.selection, self.filter, self.shows_chain = Selection(), TaskFilter(), False
        self.within, self.colours, self.place_in_run = None, Colours(), None
        self.emptied.emit()

    def stand_on(self, part: AnalysedPart, selection: Selection, *, reveal: bool = True, remember: bool = True) -> None:
        """Select in any part that the workspace shows, and catch up with whatever else has changed in it."""
        crosses_a_kernel = part is not self._current and (self.kernel is not None or part is not part.outer)
        left = self._change_level(part) if crosses_a_kernel else None
        before, self._current, self.selection = self._current, part, selection
        was_within = self.within
        self.within = selection.limit_after(was_within if before is part else None)
        if before is not part:
            self.filter = left.filter if left and left.shown.analysed is part else TaskFilter()
            self.shows_chain &= part.analyses.chain is not None
        if remember:
            self.history.visit(target_of(part, selection))
        has_new_shown_parts = self._take_shown_parts()
        if has_new_shown_parts and self.filter.legend:  # the legend may have other entries now
            legend = self.colouring.choice_of(self.filter.legend_labels)
            self.filter = TaskFilter.of(part.analyses, self.filter.bound, self.filter.matches, legend)
        self._relight()
        if before is not part or has_new_shown_parts:
            self.viewport.set_bounds(home_of(self.shown_parts, part.run), extent_of(self.shown_parts))
            if left:
                self._return_to(left)
            elif crosses_a_kernel:
                self.viewport.start_afresh()
            changes = [self.shown_parts_changed] if has_new_shown_parts else []
            changes += [self.run_changed] if before is None or before.run.key != part.run.key else []
            changes += [self.part_changed] if before is not part else []
            for signal in (*changes, self.looks_changed, self.scope_changed):
                signal.emit()
        elif self.within is not was_within:
            self.scope_changed.emit()
        self.selection_changed.emit()
        if crosses_a_kernel:
            self.level_changed.emit()
        if reveal:
            self.reveal_wanted.emit()

    def come_out(self, *, remember: bool = True) -> None:
        """Leave a kernel for the place in the run from which it was entered."""
        if place := self.place_in_run:
            self.stand_on(place.shown.analysed, place.selection, reveal=False, remember=remember)

    def _change_level(self, part: AnalysedPart) -> PlaceInRun | None:
        """Put the run's place aside on the way into a kernel. On the way out, take it up again and return it."""
        place = self.place_in_run
        if place and part is part.outer:
            self.place_in_run, self.colours, self.shows_chain = None, place.colours, place.shows_chain
            return place
        if place is None:
            self.going_inside.emit()
            in_view, chain = self.viewport.in_view_ns, self.shows_chain
            self.place_in_run = PlaceInRun(
                self.shown, self.selection, in_view, self.time_range, self.filter, chain, self.colours
            )
        self.time_range, self.shows_chain, self.colours = None, False, Colours()
        return None

    def _return_to(self, place: PlaceInRun) -> None:
        is_same_part = place.shown.analysed is self._current
        moved_ns = place.shown.origin_ns - self.shown.origin_ns if is_same_part else 0
        self.time_range = shifted(place.time_range, moved_ns) if place.time_range and is_same_part else None
        self.viewport.recall(shifted(place.in_view, moved_ns))

    def catch_up(self) -> None:
        """Follow a change to the workspace that left the current part in it. The view stays on the same slices."""
        if self.is_open and not self.kernel:
            moved_ns = self.shown.origin_ns - self.workspace.alignment.origin_ns(self.current)
            self.time_range = self.time_range and shifted(self.time_range, moved_ns)
            self.viewport.shift(moved_ns)
            self.stand_on(self.current, self.selection, reveal=False, remember=False)

    def refresh_theme(self) -> None:
        self.theme_changed.emit()
        if self.is_open:
            self.looks_changed.emit()

    def select(self, selection: Selection, *, reveal: bool = True) -> None:
        self.stand_on(self.current, selection, reveal=reveal)

    def select_task(self, task: int) -> None:
        self.select(Selection.of_task(self.current.part, task))

    def select_slice(self, row: int) -> None:
        self.select(Selection.of_slice(self.current.part, row))

    def select_tasks(self, tasks: Ints, title: str, viewpoint: Viewpoint | None = None) -> None:
        """Light a set of tasks. The graph pane stays where it is unless given a viewpoint."""
        if len(tasks) == 1 and viewpoint is None:
            self.select_task(int(tasks[0]))
        else:
            self.select(Selection(tasks=tasks, title=title, viewpoint=viewpoint or self.selection.viewpoint))

    def select_groups(self, groups: Ints, title: str = "", viewpoint: Viewpoint | None = None) -> None:
        """Select steps, phases, layers or modules, and limit the tables to them."""
        self.select(Selection.of_groups(self.current.analyses, groups, title, viewpoint))

    def leave_groups(self) -> None:
        """Lift the limit to groups. A selection within them stays."""
        if len(self.selection.groups):
            self.clear_selection()
        elif self.within:
            self.within = None
            self.scope_changed.emit()

    def select_finding(self, number: int, *, reveal: bool = True) -> None:
        self.select(Selection.of_finding(self.current.report, number), reveal=reveal)

    def clear_selection(self) -> None:
        self.select(Selection())

    def look_from(self, viewpoint: Viewpoint) -> None:
        """Move the graph pane, and keep the selection."""
        self.select(replace(self.selection, viewpoint=viewpoint, passes=None), reveal=False)

    def set_time_range(self, time_range: TimeRange | None) -> None:
        if time_range != self.time_range:
            self.time_range = time_range
            self.scope_changed.emit()

    def set_filter(self, bound: Bound | None, matches: Matches | None) -> None:
        self._filter_by(bound, matches, self.filter.legend)

    def clear_filter(self) -> None:
        self._filter_by(None, None, None)

    def filter_by_legend(self, labels: Collection[str]) -> None:
        """Limit the view to these entries of the legend; with none, lift that limit."""
        if labels and len(self.selection.tasks):  # what is selected would stay lit instead
            self.shows_chain = False
            self.clear_selection()
        self._filter_by(self.filter.bound, self.filter.matches, self.colouring.choice_of(labels))

    def set_hints(self, hints: UserHints) -> None:
        self.workspace.hints[self.current.run.key] = hints
        self.hints_changed.emit()

    def set_colour_by(self, colour_by: ColourBy) -> None:
        if colour_by is not self.colours.by and self.filter.legend:
            self.filter_by_legend(())
        self.colours.choose(colour_by)
        self.looks_changed.emit()

    def dim_everything(self) -> None:
        """Dim every task until the selection next changes."""
        self.highlight = Highlight(mask_of(no_rows(), len(self.current.part.tasks)))
        self.looks_changed.emit()

    def show_chain(self, shown: bool) -> None:
        chain = self.current.analyses.chain
        self.shows_chain = shown and chain is not None
        if shown and chain:
            self.select_tasks(chain.tasks, _("The critical path"), Viewpoint(Level.CHAIN))
        elif self.selection.viewpoint.level is Level.CHAIN:
            self.clear_selection()
        self._relight()
        self.looks_changed.emit()

    def _filter_by(self, bound: Bound | None, matches: Matches | None, legend: LegendChoice | None) -> None:
        self.filter = TaskFilter.of(self.current.analyses, bound, matches, legend)
        self._relight()
        self.scope_changed.emit()

    def _take_shown_parts(self) -> bool:
        kernel, workspace = self.kernel, self.workspace
        shown_parts = (ShownPart(kernel, 0, workspace.label(kernel.run)),) if kernel else workspace.shown_parts()
        if shown_parts == self.shown_parts:
            return False
        self.shown_parts = shown_parts
        self.colours.fit([shown.analysed for shown in shown_parts])
        return True

    def _relight(self) -> None:
        matches, passes = self.filter.matches, self.filter.passes
        is_chain_selected = self.shows_chain and self.selection.is_set(self.current.chain_tasks)
        if len(self.selection.tasks) and not is_chain_selected:
            self.highlight = Highlight(mask_of(self.selection.tasks, len(self.current.part.tasks)))
        elif self.shows_chain:
            self.highlight = Highlight(self.current.on_chain, self.current.slices_on_path)
        elif passes is not None:
            self.highlight = Highlight(passes, None if matches is None else matches.slice_mask)
        else:
            self.highlight = None
