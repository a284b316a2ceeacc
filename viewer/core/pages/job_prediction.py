"""A prediction for a job: what it gains, where its bottleneck moves, and what each rank gains."""

import numpy as np

from viewer.core import units
from viewer.core.cluster.cluster import Cluster
from viewer.core.job_replay.bottleneck import JobBottleneck, PathTime, bottleneck_of
from viewer.core.job_replay.job_assumptions import job_assumptions
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.job_replay.job_prediction import JobPrediction, is_meant
from viewer.core.messages import _
from viewer.core.model.arrays import largest, sum_by
from viewer.core.pages.cluster_verdict import rank_names
from viewer.core.pages.job_advice import all_ranks
from viewer.core.pages.page import Headline, Page
from viewer.core.pages.prediction import span_bars
from viewer.core.pages.text import Hue, RichText, bold, faint, join, sentence

_MOST_RANKS_LISTED = 16
_NOTABLE_SHARE = 0.005


def job_prediction_page(prediction: JobPrediction) -> Page:
    measured, replay = prediction.network.measured, prediction.replay
    before, after = bottleneck_of(measured), bottleneck_of(replay)
    why = join(_outcome(prediction), _move(prediction, before, after), *_if_all_alike(prediction), separator=" ")
    page = Page([Headline(units.duration(replay.span_ns), _("predicted for the job"), why=why)])
    span_bars(page, [(_("Measured"), Hue.NEUTRAL, measured.span_ns), (bold(_("Predicted")), Hue.BUSY, replay.span_ns)])
    page.heading(_("The job's critical path"))
    rows = [(_(kind.value), before.times_ns[kind], after.times_ns[kind]) for kind in PathTime]
    page.grid(
        ("", _("Measured"), _("Predicted")),
        ((label, *map(units.duration, times_ns)) for label, *times_ns in rows if any(times_ns)),
        numbers=(1, 2),
    )
    _list_ranks(page, prediction)
    page.heading(_("What the prediction assumes"))
    for assumption in job_assumptions(prediction):
        page.paragraph(faint(assumption))
    return page


def job_invitation_page(cluster: Cluster | None, *, lacks_ranks: bool) -> Page:
    figure = units.duration(JobNetwork.of(cluster).measured.span_ns) if cluster else "…"
    if lacks_ranks:
        why = sentence(_("**Tick the ranks to change.** The others are replayed as they are."))
    else:
        why = sentence(_("**What would a change gain?** Add a change, and the ranks are replayed together."))
    page = Page([Headline(figure, _("the job, with no change"), why=why)])
    page.paragraph(faint(_("A factor multiplies time, so 0.5 is twice as fast.")))
    return page


def _outcome(prediction: JobPrediction) -> RichText:
    measured_ns = prediction.network.measured.span_ns
    gain_ns = measured_ns - prediction.replay.span_ns
    time, share = units.duration(abs(gain_ns)), units.percent(abs(gain_ns) / max(1, measured_ns))
    if gain_ns > 0:
        message = _("With {changes}, the job is predicted to be **{time} faster** ({share}).")
    elif gain_ns < 0:
        message = _("With {changes}, the job is predicted to be **{time} slower** ({share}).")
    else:
        message = _("With {changes}, the job is predicted to take **just as long**.")
    return sentence(message, changes=_changes_and_ranks(prediction), time=time, share=share)


def _changes_and_ranks(prediction: JobPrediction) -> str:
    if prediction.stage_factors:
        return _(prediction.in_words)
    members = sorted(prediction.changed.keys() - prediction.unreached)
    if len(members) < len(prediction.ranks) or len(members) == 1:
        ranks = rank_names(prediction.cluster, members)
    else:
        has_absent = len(prediction.network.absent.row) > 0 and not prediction.cluster.has_every_rank
        ranks = all_ranks(len(members), has_absent)
    return _("{changes} on {ranks}").format(changes=_(prediction.in_words), ranks=ranks)


def _move(prediction: JobPrediction, before: JobBottleneck, after: JobBottleneck) -> RichText:
    def name(main: int | PathTime) -> str:
        return _(main.value) if isinstance(main, PathTime) else prediction.cluster.records[main].name

    if before.main == after.main:
        return sentence(_("The bottleneck is still **{after}**."), after=name(after.main))
    message = _("The bottleneck moves from {before} to **{after}**.")
    return sentence(message, before=name(before.main), after=name(after.main))


def _if_all_alike(prediction: JobPrediction) -> list[RichText]:
    alike, span_ns = prediction.if_all_alike, prediction.replay.span_ns
    if alike is None or abs(alike.span_ns - span_ns) <= _NOTABLE_SHARE * span_ns:
        return []
    message = _("If the ranks without a timeline changed alike, it would take about **{time}**.")
    return [sentence(message, time=units.duration(alike.span_ns))]


def _list_ranks(page: Page, prediction: JobPrediction) -> None:
    """Of a large job, those that wait least, since the others wait for them."""
    cluster, replays = prediction.cluster, (prediction.network.measured, prediction.replay)
    count = len(cluster.records)
    waits_ns = [sum_by(cluster.matched.member, replay.waits_ns, count) for replay in replays]
    is_chosen = np.array(
        [bool(prediction.only) and is_meant(record.name, prediction.only) for record in cluster.records]
    )
    members = largest(np.where(is_chosen, 1, -np.minimum(*waits_ns)), _MOST_RANKS_LISTED).tolist()
    if len(members) == count:
        page.heading(_("Ranks"))
    elif prediction.only:
        heading = _("{count:,} of {total:,} ranks: those changed, and those that wait least")
        page.heading(heading.format(count=len(members), total=count))
    else:
        page.heading(_("The {count:,} of {total:,} ranks that wait least").format(count=len(members), total=count))
    columns = *(replay.spans_ns for replay in replays), *waits_ns
    page.grid(
        (_("Rank"), _("Measured"), _("Predicted"), _("Waited"), _("Would wait")),
        ((cluster.records[member].name, *(units.duration(int(ns[member])) for ns in columns)) for member in members),
        numbers=range(1, 5),
    )
