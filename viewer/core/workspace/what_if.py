"""A question for the replay, as people ask it; and the run that its answer stands for."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from viewer.core.advice.advising import remedy_of
from viewer.core.advice.job.following import follow_on_rank, predict_following
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import how_to_tell_waits, waits_by_task_ns
from viewer.core.cluster.records import collective_tasks
from viewer.core.errors import InputError, NpuscopeError, RefusalError, about
from viewer.core.job_replay.job_prediction import JobPrediction, change_rank, is_meant, predict_job
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind
from viewer.core.model.sweep import Sweep
from viewer.core.readers.plan import Contents, PartPlan, RunPlan
from viewer.core.whatif.changes import FollowAdvice, FollowJobAdvice
from viewer.core.whatif.predicting import Prediction, can_scale, predict, undivided_refusal
from viewer.core.whatif.retiming import predicted_part
from viewer.core.whatif.scenario import Change, Scenario
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job import Job, WorkerOptions, cluster_around
from viewer.core.workspace.job_reading import ask_ranks
from viewer.core.workspace.opening import Opened, read_part_group
from viewer.core.workspace.run import Run, listed_names


def what_if(
    analysed: AnalysedPart,
    changes: Sequence[Change],
    cluster: Cluster | None = None,
    hints: UserHints = NO_HINTS,
    sweep: Sweep | None = None,
) -> Prediction:
    """A replay in which a faster link shortens a collective's transfer, but not its wait for other ranks.

    `cluster` is the part's job, if that has been summarised already. `hints` and `sweep` bear only on advice.
    """
    part, collectives = analysed.part, collective_tasks(analysed.part)
    advice = [change for change in changes if isinstance(change, FollowAdvice)]
    if advice and len(collectives):
        cluster = cluster or cluster_around(analysed.run, part)
    context = AdviceContext(analysed.analyses, hints, cluster, sweep, analysed.kernel_source())
    remedies = {(change.rule, change.task): remedy_of(context, change) for change in advice}
    scenario_of = partial(Scenario, analysed.analyses, check=lambda _analyses: analysed.report, remedies=remedies)
    scenario, advised = scenario_of(changes), scenario_of(advice).task_factors[collectives]
    if len(scaled := collectives[scenario.task_factors[collectives] != advised]):
        if (advised != 1).any():  # its factors take off waits, which scaling leaves alone
            raise RefusalError(Message("advice on collectives cannot be joined with other changes to them"))
        cluster = cluster or cluster_around(analysed.run, part)
        scenario.waits_ns = waits_by_task_ns(part, cluster)
        if not can_scale(part, scaled, scenario.waits_ns):
            raise undivided_refusal(how_to_tell_waits(part, cluster))
    return predict(scenario)


def what_if_job(
    job: Job,
    changes: Sequence[Change],
    only: Collection[str],
    worker_options: WorkerOptions,
    hints: UserHints = NO_HINTS,
    sweep: Sweep | None = None,
) -> JobPrediction:
    """One replay of all the ranks, with the changes on each, or only on those that are named."""
    only, renamings = frozenset(only), job.renamings()
    expected = [renamings.get((plan.path, plan.name), plan.name) for plan in job.ranks]
    if all(plan.is_name_known for plan in job.ranks):  # a slip should not cost a reading of every rank
        _check_names(job, [name for name in only if name.rpartition("-")[0] not in expected], expected)
    with about(job.source.path):
        if any(isinstance(change, FollowJobAdvice) for change in changes):
            follow = partial(follow_on_rank, changes=changes, only=only, hints=hints, sweep=sweep)
            following = ask_ranks(job, follow, worker_options)
            return predict_following(following.network, changes, only, following.answers)
        asked = ask_ranks(job, partial(change_rank, changes=changes, only=only), worker_options)
        cluster = asked.network.cluster
        _check_names(job, only, [record.name for record in cluster.records], cluster.notes)
        return predict_job(asked.network, changes, only, asked.answers)


def _check_names(job: Job, only: Collection[str], names: Sequence[str], notes: Sequence[Note] = ()) -> None:
    for wanted in sorted(only):
        if not any(is_meant(name, [wanted]) for name in names):
            paths = {str(plan.path) for plan in job.ranks if plan.name == wanted}
            if lost := [note for note in notes if note.path in paths]:
                raise InputError(job.source.path, lost[-1].what)
            what = N_("{path}: no part is named {name!r}; it has {parts}")
            raise NpuscopeError(Message(what, path=job.source.path, name=wanted, parts=listed_names(names)))


class PredictedRun(Run):
    """A prediction as a run with no files. Its one part has the name and the tasks of the part that it comes from."""

    def __init__(self, origin: AnalysedPart, origin_label: str, prediction: Prediction) -> None:
        self.origin, self.changes, path = origin, prediction.scenario.changes, origin.run.plan.path
        in_words = prediction.scenario.in_words
        contents = Contents(N_("predicted"), [predicted_part(origin.analyses, prediction)])
        what = N_("Predicted, not measured: a replay of {run} with {changes}.")
        note = Note(NoteKind.SYNTHETIC, str(path), Message(what, run=origin_label, changes=in_words))
        plan = PartPlan(origin.part.name, path, (), lambda _options, _notes: contents)
        title = Message("Predicted: {changes}", changes=in_words)
        run_plan = RunPlan(origin.run.plan.producer, path, (plan,), (note,), title)
        digest = zlib.crc32(prediction.replay.start_ns.tobytes())  # the same answer again takes the place of the last
        super().__init__(run_plan, replace(origin.run.source, use_cache=False), f"{origin.key} {title} {digest}")


def open_prediction(origin: AnalysedPart, origin_label: str, prediction: Prediction) -> Opened:
    run = PredictedRun(origin, origin_label, prediction)
    return Opened(runs=[run], part_groups=[read_part_group(run)])


def measured_behind(analysed: AnalysedPart) -> AnalysedPart:
    """The part itself, unless it is a prediction."""
    return analysed.run.origin if isinstance(analysed.run, PredictedRun) else analysed
