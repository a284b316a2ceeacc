"""Everything that is open, and which parts of it are in memory and on the timeline."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.analysis.prose import translated
from viewer.core.cluster.cluster import Cluster
from viewer.core.model.sweep import Sweep
from viewer.core.model.trial_sweep import AnySweep, TrialSweep
from viewer.core.names import labels_of, natural_key
from viewer.core.readers.plan import RunPlan
from viewer.core.workspace.alignment import Alignment, Anchor
from viewer.core.workspace.analysed import AnalysedPart, PartKey
from viewer.core.workspace.job import Job
from viewer.core.workspace.opening import MOST_RUNS_SHOWN, Opened, PartGroup
from viewer.core.workspace.run import Run
from viewer.core.workspace.shown_parts import ShownPart, ShownParts
from viewer.core.workspace.source import Source

MOST_SPARE_PART_GROUPS, MOST_SPARE_SLICES = 8, 2_000_000
"""How much stays in memory, once it has left the timeline, in case the user comes back to it."""


class Workspace:
    """The open runs and the parts shown. `opening` does the slow work and hands it in. Use it from one thread."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.sweep: AnySweep | None = None
        self.sweep_sources: tuple[Source, ...] = ()
        self.lone_job: Job | None = None
        """One whose ranks left only summaries, and that so is no run."""
        self.clusters: dict[RunPlan, Cluster] = {}
        self.hints: dict[str, UserHints] = {}
        """By a run's key, so they outlast a reload."""
        self.unread: dict[Source, tuple[Path, ...]] = {}
        self.view_remarks: tuple[str, ...] = ()
        """On what was not as the saved view that is open had it."""
        self.alignment = Alignment()
        self._earlier_alignments: list[Alignment] = []
        self._usual_labels: dict[str, str] = {}
        self._given_labels: dict[str, str] = {}
        self._closed_files: set[str] = set()
        self._shown: list[PartGroup] = []
        self._spare: list[PartGroup] = []
        """In both, the one that was looked at last comes last."""

    @property
    def matmul_sweep(self) -> Sweep | None:
        """The sweep, if it is a tuner's, and so may know better times for a trace's matmuls."""
        return self.sweep if isinstance(self.sweep, Sweep) else None

    @property
    def trials(self) -> TrialSweep | None:
        """The sweep, if it is a search's."""
        return self.sweep if isinstance(self.sweep, TrialSweep) else None

    def run(self, key: str) -> Run | None:
        return next((run for run in self.runs if run.key == key), None)

    def label(self, run: Run) -> str:
        return self.given_label(run) or translated(self._usual_labels[run.key])

    def given_label(self, run: Run) -> str:
        return self._given_labels.get(run.key, "")

    def rename(self, run: Run, label: str) -> None:
        """An empty label brings back the usual one."""
        self._given_labels[run.key] = label.strip()

    def input_files(self) -> tuple[str, ...]:
        """What no export may overwrite: the files of every rank of every run, read or not, and of the sweep."""
        of_sweep = () if self.sweep is None else self.sweep.files
        of_job = map(str, self.lone_job.plan.files) if self.lone_job else ()
        return (*(file for run in self.runs for file in run.files), *of_sweep, *of_job)

    def known_files(self) -> frozenset[str]:
        """The files of runs that are open or that the user closed, which a reload should not bring as new."""
        return frozenset((*self.input_files(), *self._closed_files))

    def take(self, opened: Opened, keeping: Collection[PartKey] = ()) -> None:
        """A run that is open already gives way to its new reading."""
        places = {identity: place for place, run in enumerate(self.runs) for identity in _identities(run)}
        for run in opened.runs:
            place = next((places[identity] for identity in _identities(run) if identity in places), None)
            if place is None:
                self.runs.append(run)
            else:
                if not self._has_same_clock(self.runs[place], opened):
                    self._forget_origins(self.runs[place])
                self._let_go_of(self.runs[place])
                self._given_labels[run.key] = self._given_labels.pop(self.runs[place].key, "")
                self.runs[place] = run
        self._relabel()
        keeping = {*keeping, *(part.key for part_group in opened.part_groups for part in part_group)}
        for part_group in reversed(opened.part_groups):
            self.show(part_group, keeping)
        self.unread |= opened.unread
        self.lone_job = opened.lone_job or self.lone_job
        if opened.sweep is not None:
            self.sweep, self.sweep_sources = opened.sweep, opened.sweep_sources

    def take_cluster(self, job: Job, cluster: Cluster) -> None:
        """Keep a job's cluster, and move its run's parts by their clocks' offsets."""
        run = next((run for run in self.runs if run.plan is job.plan), None)
        if run or job is self.lone_job:
            self.clusters[job.plan] = cluster
        if run and (offsets_ns := cluster.clock_corrections_ns()):
            self.alignment = self.alignment.with_clock_offsets(run.key, offsets_ns).covering(self._analysed_parts())
            self._earlier_alignments = [
                alignment.with_clock_offsets(run.key, offsets_ns) for alignment in self._earlier_alignments
            ]

    def close(self, run: Run) -> None:
        self._let_go_of(run)
        self._forget_origins(run)
        self.runs.remove(run)
        self._closed_files.update(run.files)
        self._given_labels.pop(run.key, None)
        self._relabel()

    def close_all_runs(self) -> None:
        self.runs, self._shown, self._spare = [], [], []
        self.lone_job, self.clusters, self.view_remarks = None, {}, ()
        self.alignment, self._earlier_alignments = Alignment(), []
        self.unread, self._given_labels, self._closed_files = {}, {}, set()

    def close_sweep(self) -> None:
        self.sweep, self.sweep_sources = None, ()

    def in_memory(self, run: Run, name: str | None = None) -> PartGroup | None:
        """The part group with that part in it, or by default the run's that was looked at last."""
        part_groups = (part_group for part_group in reversed(self._spare + self._shown) if part_group[0].run is run)
        return next((group for group in part_groups if any(name in (None, part.part.name) for part in group)), None)

    def parts_in_memory(self, run: Run) -> list[AnalysedPart]:
        return [part for part_group in self._spare + self._shown for part in part_group if part.run is run]

    def show(self, part_group: PartGroup, keeping: Collection[PartKey] = ()) -> None:
        """Put parts on the timeline. What makes way for them is never one of the parts to be kept."""
        run = part_group[0].run
        others = [other for other in self._shown if other is not part_group]
        latest_runs = list(dict.fromkeys([run, *(other[0].run for other in reversed(others))]))[:MOST_RUNS_SHOWN]

        def stays(other: PartGroup) -> bool:
            is_wanted = run.has_few_parts if other[0].run is run else other[0].run in latest_runs
            return is_wanted or any(part.key in keeping for part in other)

        self._shown = [*filter(stays, others), part_group]
        self._spare = [other for other in self._spare + others if other not in self._shown][-MOST_SPARE_PART_GROUPS:]
        while sum(len(part.part.slices) for spare in self._spare for part in spare) > MOST_SPARE_SLICES:
            del self._spare[0]
        self.alignment = self.alignment.covering(self._analysed_parts())

    def shown_parts(self) -> ShownParts:
        """The parts on the timeline, by run and then by name."""
        return tuple(
            ShownPart(part, self.alignment.origin_ns(part), self.label(part.run)) for part in self._analysed_parts()
        )

    def align(self, anchor: Anchor, moves_parts_apart: bool = False) -> list[str]:
        """Align on an anchor. Returns the names of the runs or parts that lack it, and so did not move."""
        moved = self.alignment.moved_to(anchor, moves_parts_apart, self._analysed_parts())
        if moved != self.alignment:
            self._earlier_alignments.append(self.alignment)
            self.alignment = moved
        labels = {run.key: self.label(run) for run in self.runs}
        return [f"{labels[key]} {name}".strip() for key, name in moved.lacking]

    @property
    def can_undo_alignment(self) -> bool:
        return bool(self._earlier_alignments)

    def undo_alignment(self) -> None:
        self.alignment = self._earlier_alignments.pop().covering(self._analysed_parts())

    def _analysed_parts(self) -> list[AnalysedPart]:
        part_groups = sorted(
            self._shown, key=lambda group: (self.runs.index(group[0].run), natural_key(group[0].part.name))
        )
        return [part for part_group in part_groups for part in part_group]

    def _let_go_of(self, run: Run) -> None:
        self.clusters.pop(run.plan, None)
        self._shown = [part_group for part_group in self._shown if part_group[0].run is not run]
        self._spare = [part_group for part_group in self._spare if part_group[0].run is not run]

    def _has_same_clock(self, run: Run, reading: Opened) -> bool:
        before = {(part.key, part.captured_ns) for part_group in self._shown for part in part_group if part.run is run}
        return any((part.key, part.captured_ns) in before for part_group in reading.part_groups for part in part_group)

    def _forget_origins(self, run: Run) -> None:
        self.alignment = self.alignment.forgetting(run.key)
        self._earlier_alignments = [alignment.forgetting(run.key) for alignment in self._earlier_alignments]

    def _relabel(self) -> None:
        sharing = Counter(run.plan.path for run in self.runs if not run.plan.title)
        labels = dict(zip(sharing, labels_of(list(sharing)), strict=True))
        self._usual_labels = {
            run.key: run.plan.title
            or labels[run.plan.path] + (f" ({run.plan.producer})" if sharing[run.plan.path] > 1 else "")
            for run in self.runs
        }


def _identities(run: Run) -> list[str | frozenset[str]]:
    return [run.key, frozenset(run.files)] if run.files else [run.key]
