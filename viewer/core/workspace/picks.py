"""What the window compares: a base and a new side, picked from the open runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.cluster.cluster import Cluster
from viewer.core.compare.comparison import Comparison, compare_sides
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per, Timing, are_steps_comparable
from viewer.core.errors import NpuscopeError
from viewer.core.messages import N_, Message, _
from viewer.core.progress import report
from viewer.core.workspace.alignment import Anchor, FirstTask, Moment, Step
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.comparing import labels_of_sides, side_of, timing_if_any, timing_of
from viewer.core.workspace.newest import is_newer
from viewer.core.workspace.opening import part_named, read_part_group
from viewer.core.workspace.run import Run
from viewer.core.workspace.what_if import PredictedRun
from viewer.core.workspace.workspace import Workspace


@dataclass(frozen=True)
class Pick:
    run: Run
    part: str
    step: int | None = None
    """None for the mean of the steps that are not left out."""
    left_out: frozenset[int] = frozenset()
    counts_warm_up: bool = False

    @staticmethod
    def like(run: Run, part: str, left_out: frozenset[int] = frozenset()) -> "Pick":
        """The part of that name if the run has one, and otherwise its first."""
        names = run.part_names
        return Pick(run, part if part in names or not names else names[0], left_out=left_out)

    def counted(self, timing: Timing, per: Per) -> Timing:
        if per is Per.RUN:
            return timing
        if self.step is not None and self.step in timing.steps:
            return timing.only(self.step)
        return timing.per_step(self.left_out if timing.steps.keys() - self.left_out else (), not self.counts_warm_up)


@dataclass(frozen=True, eq=False)
class ComparedParts:
    parts: tuple[AnalysedPart, AnalysedPart]
    comparison: Comparison

    def anchors(self, workspace: Workspace) -> tuple[Anchor, Anchor]:
        """Each side's zero: the start of the time that counts. Two ranks in one step share it, so lateness shows."""
        base, new = _anchor(self.comparison.base), _anchor(self.comparison.new)
        run, cluster = self.parts[0].run, workspace.clusters.get(self.parts[0].run.plan)
        if cluster is None or self.parts[1].run is not run or self.parts[0] is self.parts[1] or base != new:
            return base, new
        members = (cluster.member_named(analysed.part.name) for analysed in self.parts)
        base_ns, new_ns = (None if member is None else cluster.clock_offset_ns(member) for member in members)
        if base_ns is None or new_ns is None or (zero_ns := base.time_in(self.parts[:1])) is None:
            return base, new
        return base, Moment(zero_ns - base_ns + new_ns)


@dataclass(frozen=True)
class _StepStart(Moment):
    """The start of a step whose number the profiler did not write on its kernels."""

    number: int

    def __str__(self) -> str:
        return _("start of step {number}").format(number=self.number)


def _anchor(side: Side) -> Anchor:
    if side.timing.per is Per.RUN:
        return FirstTask()
    step = side.timing.kept_steps[0]
    is_numbered = not side.timing.is_inferred and step in side.analyses.step_extents
    return Step(step, 0) if is_numbered or not side.timing.is_known else _StepStart(side.timing.steps[step][0], step)


@dataclass(frozen=True)
class ComparisonRequest:
    base: Pick
    new: Pick
    by: MatchBy = MatchBy.TYPE
    per: Per = Per.STEP
    """Whole runs are compared all the same if either has no steps."""

    def swapped(self) -> "ComparisonRequest":
        return replace(self, base=self.new, new=self.base)

    def older_as_base(self) -> "ComparisonRequest":
        """Swapped if the base is the newer run, or is a prediction and the other is not. It may be slow."""
        base, new = self.base.run, self.new.run
        is_base_predicted, is_new_predicted = isinstance(base, PredictedRun), isinstance(new, PredictedRun)
        if is_base_predicted or is_new_predicted:
            return self if is_new_predicted else self.swapped()
        return self.swapped() if base is not new and is_newer(base, new) else self

    def answer(self, run_labels: Mapping[Run, str], in_memory: Sequence[AnalysedPart]) -> ComparedParts:
        """Compare the two sides. It reads the parts that are not in memory, so it may be slow."""
        picks, base = (self.base, self.new), _analysed(self.base, in_memory)
        parts = base, _analysed(self.new, [base, *in_memory])
        labels = labels_of_sides([run_labels[pick.run] for pick in picks], parts, [pick.step for pick in picks])
        timings = list(map(timing_of, parts, labels))
        per = self.per if are_steps_comparable(timings) else Per.RUN
        counted = [pick.counted(timing, per) for pick, timing in zip(picks, timings, strict=True)]
        base_side, new_side = map(side_of, parts, labels, counted)
        comparison = compare_sides(base_side, new_side, self.by)
        if self.base.run is not self.new.run and any(len(pick.run.part_names) > 1 for pick in picks):
            message = N_("This is {part} alone. Pick the other parts too, or use `npuscope compare`, which covers all.")
            comparison = replace(comparison, cautions=(Message(message, part=self.new.part), *comparison.cautions))
        _too_slow_for_the_window = comparison.net_costs_ns, base_side.task_count, new_side.task_count
        return ComparedParts(parts, comparison)


def comparisons_for(analysed: AnalysedPart, workspace: Workspace) -> dict[str, ComparisonRequest]:
    """What a part can be compared with, by title: the other runs, its run's other parts, and its own steps.

    Of two runs, the one that was opened first is the base, as on the command line.
    """
    run, name = analysed.run, analysed.part.name
    here, place = Pick(run, name), workspace.runs.index(run)
    choices = {}
    for earlier in reversed(workspace.runs[:place]):
        if not earlier.failure:
            choices[workspace.label(earlier)] = ComparisonRequest(Pick.like(earlier, name), here)
    for later in workspace.runs[place + 1 :]:
        if not later.failure:
            choices[workspace.label(later)] = ComparisonRequest(here, Pick.like(later, name))
    for other in run.part_names:
        if other != name:
            choices[_("{part} of this run").format(part=other)] = ComparisonRequest(Pick(run, other), here)
    if len(steps := _commonest_steps(analysed.analyses)) > 1:
        choices[_("Another step of this run")] = ComparisonRequest(Pick(run, name, steps[0]), Pick(run, name, steps[1]))
    return choices


def _commonest_steps(analyses: Analyses) -> list[int]:
    """The whole steps of the kind that has most."""
    timing = Timing.of(analyses)
    return max(timing.per_step().kinds.values(), key=len, default=[]) if timing and timing.is_known else []


def slow_against_typical(run: Run | None, cluster: Cluster) -> ComparisonRequest | None:
    """The slowest rank that has a timeline. If its typical peer has none, another healthy one of its stage will do."""
    names, slow_members = [record.name for record in cluster.records], {slow.member for slow in cluster.slow}
    has_timeline = set(run.part_names if run else ())
    for slow in (slow for slow in cluster.slow if names[slow.member] in has_timeline):
        peers = [slow.typical, *np.flatnonzero(cluster.stage == cluster.stage[slow.member]).tolist()]
        typical = next((peer for peer in peers if peer not in slow_members and names[peer] in has_timeline), None)
        if run and typical is not None:
            return ComparisonRequest(Pick(run, names[typical]), Pick(run, names[slow.member]))
    return None


def _analysed(pick: Pick, in_memory: Sequence[AnalysedPart]) -> AnalysedPart:
    known = (analysed for analysed in in_memory if analysed.run is pick.run and analysed.part.name == pick.part)
    return next(known, None) or part_named(read_part_group(pick.run, pick.part), pick.part)


def timings_of(picks: Sequence[Pick]) -> list[Timing | None]:
    """Each pick's timing, or None for a run that cannot be read or has no times. It keeps no part, so many fit."""
    timings: list[Timing | None] = []
    for pick in picks:
        report(N_("Timing the runs"), len(timings) / len(picks))
        try:
            parts = pick.run.read_named(pick.part)
        except NpuscopeError:
            timings.append(None)
        else:
            part = next((part for part in parts if part.name == pick.part), parts[0])
            timings.append(timing_if_any(pick.run, Analyses(part)))
    return timings
