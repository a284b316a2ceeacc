"""From a workspace and a view position to a saved view."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path

from viewer.core.analysis.scope import shifted
from viewer.core.messages import _
from viewer.core.storage.paths import real
from viewer.core.views import naming
from viewer.core.views.format import (
    VERSION,
    Measured,
    PartRef,
    Predicted,
    SavedComparison,
    SavedDevice,
    SavedInput,
    SavedLane,
    SavedMark,
    SavedPart,
    SavedRun,
    SavedSide,
    SavedView,
)
from viewer.core.views.place import save_place, saved_inside
from viewer.core.views.view_position import LONE_JOB, GraphChoices, ViewPosition
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.fingerprint import file_digest, joint_digest
from viewer.core.workspace.opening import part_named
from viewer.core.workspace.picks import Pick
from viewer.core.workspace.run import Run
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.source import Source
from viewer.core.workspace.what_if import PredictedRun
from viewer.core.workspace.workspace import Workspace


def open_sources_of(workspace: Workspace) -> list[Source]:
    """One for each path."""
    of_runs = [run.source for run in workspace.runs if not isinstance(run, PredictedRun)]
    of_job = [workspace.lone_job.source] if workspace.lone_job else []
    return list({source.path: source for source in (*of_runs, *of_job, *workspace.sweep_sources)}.values())


class ViewCapture:
    """A view of those of the workspace's runs that came from these sources."""

    def __init__(self, workspace: Workspace, view_position: ViewPosition, sources: Sequence[Source]) -> None:
        self._workspace, self.left_out = workspace, list[str]()
        """What the view cannot hold, in words."""
        self._input_ids = {source.path: number for number, source in enumerate(sources)}
        runs = [run for run in workspace.runs if run.source.path in self._input_ids and self._can_be_saved(run)]
        self._run_ids = {run.key: number for number, run in enumerate(runs)}
        self._shown = [shown.analysed for shown in workspace.shown_parts() if shown.analysed.run in runs]
        self._view_position = self._moved_into_these_runs(view_position)
        self.view = SavedView(VERSION, [self._input(source) for source in sources], list(map(self._run, runs)))
        self._runs = runs
        sweep, job = workspace.sweep, workspace.lone_job
        has_sweep = all(source.path in self._input_ids for source in workspace.sweep_sources)
        self._sweep_files = sweep.files if sweep is not None and has_sweep else ()
        self._job = job if job and job.source.path in self._input_ids else None
        self._add_view_position()

    def with_digests(self) -> SavedView:
        """The view, with a digest of all that each input holds. It reads files, and may run on any thread."""
        view = deepcopy(self.view)
        for run, saved in zip(self._runs, view.runs, strict=True):
            if isinstance(saved.source, Measured):
                saved.source.digest = run.whole_digest()
        if self._sweep_files:
            view.sweep_digest = joint_digest(file_digest(Path(file)) for file in self._sweep_files)
        if self._job:
            view.job_digest = Run(self._job.plan, self._job.source).whole_digest()
        return view

    def _can_be_saved(self, run: Run) -> bool:
        if isinstance(run, PredictedRun) and self._workspace.run(run.origin.run.key) is None:
            message = _("{run} was left out, as the run that it was predicted from is closed")
            self.left_out.append(message.format(run=self._workspace.label(run)))
            return False
        return True

    def _moved_into_these_runs(self, view_position: ViewPosition) -> ViewPosition:
        """If the user stands on another, the marks and the view keep their places on the shared axis."""
        if view_position.current is None or view_position.current in self._shown:
            return view_position
        if not self._shown:
            return ViewPosition(what_ifs=view_position.what_ifs, what_if_ranks=view_position.what_if_ranks)
        origin_ns = self._workspace.alignment.origin_ns
        by_ns = origin_ns(self._shown[0]) - origin_ns(view_position.current)
        return replace(
            view_position,
            current=self._shown[0],
            selection=Selection(),
            within=None,
            graph=GraphChoices(replace(view_position.graph.options, expanded=())),
            shows_chain=False,
            inside=None,
            in_view_ns=view_position.in_view_ns and shifted(view_position.in_view_ns, by_ns),
            time_range_ns=None,
            marks=[mark.shifted(by_ns) for mark in view_position.marks],
        )

    def _input(self, source: Source) -> SavedInput:
        number = self._input_ids[source.path]
        if source.demo:
            return SavedInput(number, demo=source.demo.value)
        return SavedInput(number, absolute_path=str(real(source.path)))

    def _run(self, run: Run) -> SavedRun:
        saved = SavedRun(self._run_ids[run.key], self._source(run), self._workspace.given_label(run))
        if hints := self._workspace.hints.get(run.key):
            saved.device = SavedDevice(**asdict(hints.device)) if hints.device else None
            saved.shapes = dict(hints.shapes)
        parts = {analysed.part.name: self._part(analysed) for analysed in self._shown if analysed.run is run}
        for (run_key, name), changes in self._view_position.what_ifs.items():
            if run_key == run.key:
                part_group = self._workspace.in_memory(run, name)
                what_if = naming.saved_changes(part_named(part_group, name).part.tasks if part_group else None, changes)
                if len(what_if) < len(changes):
                    message = _("The what-if changes to selected tasks of {part} were left out; show it and save again")
                    self.left_out.append(message.format(part=name))
                part = parts.setdefault(name, SavedPart(name, is_shown=False))
                part.what_if, part.what_if_ranks = what_if, self._view_position.what_if_ranks.get((run_key, name))
        saved.parts = list(parts.values())
        return saved

    def _source(self, run: Run) -> Measured | Predicted:
        if isinstance(run, PredictedRun):
            origin = PartRef(self._run_ids[run.origin.run.key], run.origin.part.name)
            return Predicted(origin, naming.saved_changes(run.origin.part.tasks, run.changes))
        return Measured(
            input=self._input_ids[run.source.path],
            producer=run.plan.producer,
            path=naming.path_below(run.source, run.plan.path),
            first_rank=naming.path_below(run.source, run.plan.parts[0].path),
            ticks_per_us=run.source.ticks_per_us,
            cube_cores=run.source.cube_cores,
            iteration_start=run.source.starts.iteration,
            layer_start=run.source.starts.layer,
        )

    def _part(self, analysed: AnalysedPart) -> SavedPart:
        lanes, names = self._view_position.lanes, dict(naming.lane_names(analysed))
        collapsed = lanes.collapsed.get(analysed.key, set())
        pinned, hidden, folded = (
            [SavedLane(*name) for key, name in names.items() if key in keys]
            for keys in (lanes.pinned, lanes.hidden, collapsed)
        )
        top = SavedLane(*names[lanes.top]) if lanes.top in names else None
        saved = SavedPart(analysed.part.name, pinned=pinned, hidden=hidden, collapsed=folded, top_lane=top)
        plan = analysed.run.plan_of(analysed.part.name)
        saved.digest = analysed.run.digest_of_rank(plan) if plan.files else ""
        return saved

    def _add_view_position(self) -> None:
        view, here, question = self.view, self._view_position, self._view_position.question
        view.alignment = naming.saved_alignment(self._workspace.alignment)
        view.colour_by, view.shows_chain, view.metrics_tab = here.colour_by, here.shows_chain, here.metrics_tab
        view.tab = "trace" if here.tab == "sweep" and not self._sweep_files else here.tab
        if self._job and (changes := here.what_ifs.get(LONE_JOB)):
            view.job_what_if = naming.saved_changes(None, changes)
            view.job_what_if_ranks = here.what_if_ranks[LONE_JOB]
        if question and question.base.run.key in self._run_ids and question.new.run.key in self._run_ids:
            sides = self._side(question.base), self._side(question.new)
            view.comparison = SavedComparison(*sides, question.by.value, question.per.value)
        if here.current:
            view.current = PartRef(self._run_ids[here.current.run.key], here.current.part.name)
            view.marks = [SavedMark(mark.stretch, mark.text) for mark in here.marks]
            save_place(view, here)
            if here.within and not len(here.selection.groups):
                view.within = naming.saved_selection(here.current, here.within)
            view.inside = saved_inside(here.inside) if here.inside else None
            view.search, view.search_is_regex = here.search, here.search_is_regex

    def _side(self, pick: Pick) -> SavedSide:
        return SavedSide(
            PartRef(self._run_ids[pick.run.key], pick.part), pick.step, sorted(pick.left_out), pick.counts_warm_up
        )
