"""From a saved view to what it stands for. It touches no workspace, so any thread may do it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from viewer.core.analysis.efficiency.devices import Device
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.timing import Per
from viewer.core.errors import InputError, NpuscopeError, explained
from viewer.core.messages import Message, _
from viewer.core.views import naming
from viewer.core.views.format import (
    Measured,
    PartRef,
    Predicted,
    SavedLane,
    SavedPart,
    SavedRun,
    SavedScaling,
    SavedSide,
    SavedView,
)
from viewer.core.views.graph_place import graph_options
from viewer.core.views.inputs import has_job_changed, has_run_changed, has_sweep_changed, run_named_by, sources_in
from viewer.core.views.place import position_inside, restore_place
from viewer.core.views.view_position import LONE_JOB, GraphChoices, ViewPosition
from viewer.core.workspace.alignment import Anchor, Occurrence, Start
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.marks import Mark
from viewer.core.workspace.opening import Opened, PartGroup, open_sources, read_part_group
from viewer.core.workspace.outline import RowKey
from viewer.core.workspace.picks import ComparisonRequest, Pick
from viewer.core.workspace.recognising import is_view
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source
from viewer.core.workspace.what_if import open_prediction, what_if
from viewer.core.workspace.workspace import Workspace


@dataclass(eq=False)
class Restored:
    opened: Opened
    view_position: ViewPosition | None = None
    """None if there was no view to restore."""
    labels: dict[Run, str] = field(default_factory=dict)
    hints: dict[str, UserHints] = field(default_factory=dict)
    anchor: Anchor = field(default_factory=Start)
    moves_parts_apart: bool = False
    remarks: list[str] = field(default_factory=list)
    """On what is not as it was when the view was saved."""
    read_first: list[PartGroup] = field(default_factory=list)
    """What would have been shown without the view."""

    @property
    def is_from_a_file(self) -> bool:
        """Whether the view came from a file, as opposed to what npuscope remembered by itself."""
        return any(is_view(source.path) for source in self.opened.sources)

    def arrange(self, workspace: Workspace) -> None:
        """Arrange the workspace as the view says, once it has taken what was opened."""
        for run, label in self.labels.items():
            workspace.rename(run, label)
        workspace.hints |= self.hints
        if self.is_from_a_file or not workspace.runs:
            workspace.view_remarks = tuple(self.remarks)
        if self.view_position and self.opened.runs:
            workspace.align(self.anchor, self.moves_parts_apart)


def open_view(view: SavedView, file: Path, use_cache: bool) -> Restored:
    """Exactly the runs that it names."""
    sources, missing = sources_in(view, file, use_cache)
    restoring = Restoring(view, sources, open_sources(list(sources.values())))
    restored = restoring.restored(others=[])
    if not (restored.opened.runs or restored.opened.lone_job or restored.opened.sweep is not None):
        raise InputError(file, Message("none of its runs is there any more"))
    restored.opened.sources = [Source(file)] if is_view(file) else []
    restored.remarks[:0] = [_("{path} is missing.").format(path=path) for path in missing]
    return restored


class Restoring:
    """Finds a view's runs among those that were opened, and reads the parts that it shows."""

    def __init__(self, view: SavedView, sources: Mapping[int, Source], opened: Opened) -> None:
        self._view, self._sources, self._opened = view, sources, opened
        self._result = Restored(opened, anchor=naming.anchor_of(view.alignment), read_first=opened.part_groups)
        self._view_position = ViewPosition(
            tab=view.tab,
            metrics_tab=view.metrics_tab,
            colour_by=view.colour_by,
            graph=GraphChoices(graph_options(view.graph)),
            search=view.search,
            search_is_regex=view.search_is_regex,
        )
        if view.job_what_if and opened.lone_job:
            changes = [change for change in view.job_what_if if not isinstance(change, SavedScaling)]
            self._view_position.what_ifs[LONE_JOB] = [*changes]
            self._view_position.what_if_ranks[LONE_JOB] = view.job_what_if_ranks
        self._runs: dict[int, Run] = {}
        self._read: list[PartGroup] = list(opened.part_groups)
        self._shown: list[PartGroup] = []
        self._changed_runs: set[int] = set()
        self._changed_parts: set[tuple[int, str]] = set()
        for saved in sorted(view.runs, key=lambda saved: isinstance(saved.source, Predicted)):
            self._restore_run(saved)
        self._remark_on_sweep_and_job()

    @property
    def has_same_clock(self) -> bool:
        """Whether the part that the user stood on is still the capture that it was."""
        current = self._view.current
        return not current or not (
            current.run in self._changed_runs or (current.run, current.part) in self._changed_parts
        )

    @property
    def unnamed_runs(self) -> list[Run]:
        named = {run.plan for run in self._runs.values()}
        return [run for run in self._opened.runs if run.plan not in named]

    def restored(self, others: list[Run], *, keeps_times: bool = True) -> Restored:
        """The restored view. `others` stay open beside its runs."""
        view, here = self._view, self._view_position
        runs = [*(self._runs[saved.id] for saved in view.runs if saved.id in self._runs), *others]
        if view.comparison and (base := self._pick(view.comparison.base)) and (new := self._pick(view.comparison.new)):
            here.question = ComparisonRequest(base, new, MatchBy(view.comparison.by), Per(view.comparison.per))
        current = view.current and self._part_or_its_origin(view.current)
        if current and keeps_times:
            self._stand_on(current)
        elif view.marks and keeps_times:
            self._result.remarks.append(_("The marks are not shown, as the part that they were on is missing."))
        part_groups = [*([self._part_group_of(current)] if current else []), *self._shown]
        part_groups = (
            part_groups
            or [group for group in self._read if group[0].run in runs]
            or list(map(read_part_group, runs[:1]))
        )
        opened = replace(self._opened, runs=list(dict.fromkeys(runs)), part_groups=list(dict.fromkeys(part_groups)))
        anchor = self._result.anchor
        if isinstance(anchor, Occurrence):
            names = (
                name
                for part_group in part_groups
                for analysed in part_group
                for name in analysed.part.slices.name.values
            )
            anchor = replace(anchor, name=naming.name_in_full(names, anchor.name))
        apart = view.alignment.moves_parts_apart
        return replace(self._result, opened=opened, view_position=here, anchor=anchor, moves_parts_apart=apart)

    def _restore_run(self, saved: SavedRun) -> None:
        source = saved.source
        run = self._measured(saved.id, source) if isinstance(source, Measured) else self._predicted(source)
        if run is None:
            return
        self._runs[saved.id], self._result.labels[run] = run, saved.label
        device = Device(**msgspec.structs.asdict(saved.device)) if saved.device else None
        self._result.hints[run.key] = UserHints(device, saved.shapes)
        for part in saved.parts:
            if analysed := self._part(PartRef(saved.id, part.name)):
                self._restore_part(analysed, part)
                if part.digest not in ("", run.digest_of_rank(run.plan_of(part.name))):
                    self._changed_parts.add((saved.id, part.name))
                    self._remark_on_change(run.plan.path)

    def _measured(self, number: int, saved: Measured) -> Run | None:
        source = self._sources.get(saved.input)
        if source is None:
            return None
        run = run_named_by(saved, [run for run in self._opened.runs if run.source == source])
        if run is None:
            self._result.remarks.append(
                _("{path} is missing.").format(path=source.path / (saved.path or saved.first_rank))
            )
            return None
        rate, cores = source.ticks_per_us or saved.ticks_per_us, source.cube_cores or saved.cube_cores
        has_changed = has_run_changed(saved, run)
        # Another capture may not have the kernels that were named.
        starts = source.starts if has_changed else source.starts.or_else(saved.iteration_start, saved.layer_start)
        if (rate, cores, starts) != (source.ticks_per_us, source.cube_cores, source.starts):
            run = Run(run.plan, replace(source, ticks_per_us=rate, cube_cores=cores, starts=starts))
        if rate != saved.ticks_per_us or has_changed:
            self._changed_runs.add(number)
            self._remark_on_change(run.plan.path)
        return run

    def _predicted(self, saved: Predicted) -> Run | None:
        origin = self._part(saved.origin)
        if origin is None:
            return None
        changes = naming.changes_of(origin.part.tasks, saved.changes)
        label = self._result.labels[origin.run] or origin.run.plan.path.name
        try:
            opened = open_prediction(origin, label, what_if(origin, changes))
        except NpuscopeError as error:
            remark = _("A prediction could not be made again: {cause}.")
            self._result.remarks.append(remark.format(cause=_(explained(error))))
            return None
        self._read += opened.part_groups
        return opened.runs[0]

    def _restore_part(self, analysed: AnalysedPart, saved: SavedPart) -> None:
        lanes, key_of = self._view_position.lanes, {name: key for key, name in naming.lane_names(analysed)}

        def keys(names: list[SavedLane]) -> set[RowKey]:
            found = (name if astuple(name) in key_of else naming.lane_in_full(analysed.part, name) for name in names)
            return {key for name in found if (key := key_of.get(astuple(name)))}

        if saved.is_shown:
            self._shown.append(self._part_group_of(analysed))
        if saved.what_if:
            self._view_position.what_ifs[analysed.key] = naming.changes_of(analysed.part.tasks, saved.what_if)
        if saved.what_if_ranks is not None:
            self._view_position.what_if_ranks[analysed.key] = saved.what_if_ranks
        if saved.collapsed is not None:
            lanes.collapsed[analysed.key] = keys(saved.collapsed)
        if saved.top_lane:
            lanes.top = next(iter(keys([saved.top_lane])), None)
        lanes.pinned |= keys(saved.pinned)
        lanes.hidden |= keys(saved.hidden)

    def _part(self, saved: PartRef) -> AnalysedPart | None:
        run = self._runs.get(saved.run)
        if run is None:
            return None
        remark = _("{path} has no part named {part} any more.").format(path=run.plan.path, part=saved.part)
        if self._in_memory(run, saved.part) is None and remark not in self._result.remarks:
            with suppress(NpuscopeError):
                self._read.append(read_part_group(run, saved.part))
            if self._in_memory(run, saved.part) is None:
                self._result.remarks.append(remark)
        return self._in_memory(run, saved.part)

    def _part_or_its_origin(self, saved: PartRef) -> AnalysedPart | None:
        """A prediction that cannot be made again leaves the user, and their marks, on the run that it replayed."""
        origins = {run.id: run.source.origin for run in self._view.runs if isinstance(run.source, Predicted)}
        while saved.run not in self._runs and saved.run in origins:
            saved = origins.pop(saved.run)
        return self._part(saved)

    def _in_memory(self, run: Run, name: str) -> AnalysedPart | None:
        parts = (analysed for part_group in self._read for analysed in part_group)
        return next((analysed for analysed in parts if analysed.run is run and analysed.part.name == name), None)

    def _part_group_of(self, analysed: AnalysedPart) -> PartGroup:
        return next(part_group for part_group in self._read if analysed in part_group)

    def _pick(self, saved: SavedSide) -> Pick | None:
        analysed = self._part(saved.of)
        return (
            Pick(analysed.run, saved.of.part, saved.step, frozenset(saved.left_out), saved.counts_warm_up)
            if analysed
            else None
        )

    def _stand_on(self, current: AnalysedPart) -> None:
        view, here = self._view, self._view_position
        restore_place(here, current, view, self._result.remarks)
        here.within = naming.selection_of(current, view.within) if view.within else None
        here.marks = [Mark((min(mark.stretch_ns), max(mark.stretch_ns)), mark.text) for mark in view.marks]
        here.inside = position_inside(current, view.inside, self._result.remarks) if view.inside else None

    def _remark_on_sweep_and_job(self) -> None:
        view, sweep, job = self._view, self._opened.sweep, self._opened.lone_job
        if sweep is not None and has_sweep_changed(view, sweep.files):
            self._remark_on_change(self._opened.sweep_sources[0].path)
        if job and has_job_changed(view, Run(job.plan, job.source)):
            self._remark_on_change(job.plan.path)

    def _remark_on_change(self, path: Path) -> None:
        remark = _("{path} has changed since the view was saved.").format(path=path)
        if remark not in self._result.remarks:
            self._result.remarks.append(remark)
