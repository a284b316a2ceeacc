"""A question for the replay, as people ask it; and the run that its answer stands for."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import how_to_tell_waits, waits_by_task_ns
from viewer.core.cluster.records import collective_tasks
from viewer.core.errors import RefusalError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind
from viewer.core.readers.plan import Contents, PartPlan, RunPlan
from viewer.core.whatif.changes import Changes, Scaling, edge_between, tasks_of_type, with_missing_edges
from viewer.core.whatif.predicting import Prediction, can_scale, factors_by_task, predict
from viewer.core.whatif.retiming import predicted_part
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job import cluster_around
from viewer.core.workspace.opening import Opened, read_portion
from viewer.core.workspace.run import Run
from viewer.core.workspace.target import TaskKeys


@dataclass
class WhatIf:
    """It goes by names and keys, so it outlasts a reload. A task that is scaled twice gets both factors."""

    types: list[tuple[str, float]] = field(default_factory=list)
    selections: list[tuple[str, TaskKeys, float]] = field(default_factory=list)
    host: float = 1
    communication: float = 1
    dispatch: float = 1
    cores: dict[str, int] = field(default_factory=dict)
    added_edges: list[Sequence[str]] = field(default_factory=list)
    removed_edges: list[Sequence[str]] = field(default_factory=list)
    adds_missing_edges: bool = False

    def predict(self, analysed: AnalysedPart, cluster: Cluster | None = None) -> Prediction:
        """`cluster` is the part's job, if that has been summarised already."""
        part = analysed.part
        scalings = [Scaling(name, tasks_of_type(part, name), factor) for name, factor in self.types]
        for title, keys, factor in self.selections:
            scalings.append(Scaling(title, part.tasks.with_key_numbers(keys.numbers), factor))
        added = [edge_between(part, *keys) for keys in self.added_edges]
        removed = [edge_between(part, *keys) for keys in self.removed_edges]
        changes = Changes(scalings, self.host, self.communication, self.dispatch, self.cores, added, removed)
        if self.adds_missing_edges:
            changes = with_missing_edges(analysed.analyses, analysed.report, changes)
        return predict(analysed.analyses, _sparing_waits(analysed, changes, cluster))


def _sparing_waits(analysed: AnalysedPart, changes: Changes, cluster: Cluster | None) -> Changes:
    """A faster link shortens a collective's transfer, but not its wait for other ranks."""
    part, collectives = analysed.part, collective_tasks(analysed.part)
    scaled = collectives[factors_by_task(part, changes)[collectives] != 1]
    if not len(scaled):
        return changes
    cluster = cluster or cluster_around(analysed.run, part)
    waits_ns = waits_by_task_ns(part, cluster)
    if not can_scale(part, scaled, waits_ns):
        cause = N_("only transfers can be scaled, and here they cannot be told from waits for other ranks; {remedy}")
        raise RefusalError(Message(cause, remedy=how_to_tell_waits(part, cluster)))
    return replace(changes, waits_ns=waits_ns)


class PredictedRun(Run):
    """It has no files. Its one part has the name and the tasks of the part that it comes from."""

    def __init__(self, origin: AnalysedPart, origin_label: str, what_if: WhatIf, prediction: Prediction) -> None:
        self.origin, self.what_if, path = origin, what_if, origin.run.plan.path
        contents = Contents(N_("predicted"), [predicted_part(origin.analyses, prediction)])
        what = N_("Predicted, not measured: a replay of {run} with {changes}.")
        note = Note(NoteKind.SYNTHETIC, str(path), Message(what, run=origin_label, changes=prediction.changes.in_words))
        plan = PartPlan(origin.part.name, path, (), lambda _options, _notes: contents)
        title = Message("Predicted: {changes}", changes=prediction.changes.in_words)
        run_plan = RunPlan(origin.run.plan.producer, path, (plan,), (note,), title)
        digest = zlib.crc32(prediction.replay.start_ns.tobytes())  # the same answer again takes the place of the last
        super().__init__(run_plan, replace(origin.run.source, use_cache=False), f"{origin.key} {title} {digest}")


def open_prediction(origin: AnalysedPart, origin_label: str, what_if: WhatIf, prediction: Prediction) -> Opened:
    run = PredictedRun(origin, origin_label, what_if, prediction)
    return Opened(runs=[run], portions=[read_portion(run)])


def measured_behind(analysed: AnalysedPart) -> AnalysedPart:
    """The part itself, unless it is a prediction."""
    return analysed.run.origin if isinstance(analysed.run, PredictedRun) else analysed
