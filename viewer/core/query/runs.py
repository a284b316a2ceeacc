"""The runs that a query spans, as the command line, the API and the window have them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.cluster.cluster import Cluster
from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.part import Part
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job import Job, WorkerOptions, cluster_around
from viewer.core.workspace.opening import Opened
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source, no_run_in
from viewer.core.workspace.trace import Trace
from viewer.core.workspace.workspace import Workspace


@dataclass(eq=False)
class QueriedRun:
    """A run, and how to get at its parts. It refers to no workspace, so any thread may use it."""

    label: str
    """What the `run` column holds."""
    run: Run
    parts: Callable[[], Iterable[AnalysedPart]]
    """Those of a large run are read in turn."""
    only_part: str | None = None
    hints: UserHints = NO_HINTS
    joined: Cluster | None = None
    """Its ranks are joined at most once."""

    def cluster(self) -> Cluster:
        self.joined = self.joined or Job(self.run.plan, self.run.source).cluster(WorkerOptions())
        return self.joined

    def cluster_around(self, part: Part) -> Cluster | None:
        self.joined = self.joined or cluster_around(self.run, part)
        return self.joined


def runs_of_traces(traces: Sequence[Trace], only_part: str | None = None) -> list[QueriedRun]:
    """Each run once, under the name that the window would give it."""
    workspace, trace_of = Workspace(), {trace.run: trace for trace in traces}
    for trace in traces:
        workspace.take(Opened(runs=[trace.run]))
    return [
        QueriedRun(workspace.label(run), run, partial(_parts_of, trace_of[run], only_part), only_part)
        for run in workspace.runs
    ]


def runs_in(sources: Sequence[Source], only_part: str | None = None) -> list[QueriedRun]:
    """Every run in these files and folders, or failing that a job whose ranks left only summaries. None is read yet."""
    traces, jobs = [], []
    for source in sources:
        inventory = source.scan(summaries_will_do=True)
        if not (inventory.runs or inventory.summarised):
            raise no_run_in(inventory, N_("it is a tuner sweep, not a trace; SQL is for traces"))
        traces += [Trace(source, replace(inventory, runs=(plan,)), lazy=True) for plan in inventory.runs]
        jobs += [] if inventory.runs else [_of_summaries(Job(plan, source), only_part) for plan in inventory.summarised]
    return _with_distinct_labels([*runs_of_traces(traces, only_part), *jobs])


def open_runs(workspace: Workspace) -> list[QueriedRun]:
    """A snapshot of what the window has open. It uses the parts and clusters that are in memory."""
    runs = []
    for run in workspace.runs:
        parts = partial(_parts_in_turn, run, {part.part.name: part for part in workspace.parts_in_memory(run)})
        hints, cluster = workspace.hints.get(run.key, NO_HINTS), workspace.clusters.get(run.plan)
        runs.append(QueriedRun(workspace.label(run), run, parts, hints=hints, joined=cluster))
    if job := workspace.lone_job:
        runs.append(_of_summaries(job, None, workspace.clusters.get(job.plan)))
    return _with_distinct_labels(runs)


def _of_summaries(job: Job, only_part: str | None, cluster: Cluster | None = None) -> QueriedRun:
    return QueriedRun(job.plan.path.name, Run(job.plan, job.source), tuple, only_part, joined=cluster)


def _parts_of(trace: Trace, only_part: str | None) -> Iterable[AnalysedPart]:
    return trace.each_analysed() if only_part is None else [trace.analysed(only_part)]


def _parts_in_turn(run: Run, in_memory: Mapping[str, AnalysedPart]) -> Iterator[AnalysedPart]:
    done: set[str] = set()
    for name in run.part_names:
        if name in in_memory:
            yield in_memory[name]
        elif name not in done:
            with suppress(InputError):  # the run keeps a note on it
                for part in run.read_named(name):
                    done.add(part.name)
                    yield AnalysedPart(run, part)


def _with_distinct_labels(runs: Sequence[QueriedRun]) -> list[QueriedRun]:
    """Or GROUP BY run would add up two runs that the user gave one name."""
    labels = [run.label for run in runs]
    return [
        replace(run, label=f"{run.label} ({place + 1})") if labels.count(run.label) > 1 else run
        for place, run in enumerate(runs)
    ]
