"""What a prediction for a job takes for granted."""

from collections.abc import Iterator, Sequence

from viewer.core import units
from viewer.core.job_replay.job_prediction import JobPrediction, ranks_lacking
from viewer.core.messages import Message, _, ngettext
from viewer.core.whatif.assumptions import NO_COLLECTIVES, NO_HOST, SAME_DURATIONS, SIMULATED, kernels_left_unscaled
from viewer.core.whatif.changes import ScaleCommunication, ScaleHost

_MOST_NAMED = 3


def job_assumptions(prediction: JobPrediction) -> list[str]:
    """Those that limit this prediction most come first."""
    of_timelines = dict.fromkeys(text for rank in prediction.ranks for text in rank.assumptions)
    return [
        *_on_the_main_wait(prediction),
        *_on_stages(prediction),
        *_on_missing_ranks(prediction),
        *_on_summaries(prediction),
        *_on_changes(prediction),
        *_on_collectives(prediction),
        *map(_, [SAME_DURATIONS, *of_timelines] if of_timelines else []),
        *([_(SIMULATED)] if any(rank.is_simulated for rank in prediction.ranks) else []),
    ]


def _named(prediction: JobPrediction, members: Sequence[int]) -> str:
    names = [prediction.cluster.records[member].name for member in members[:_MOST_NAMED]]
    return _(units.listed(names, len(members)))


def _on_the_main_wait(prediction: JobPrediction) -> Iterator[str]:
    cluster = prediction.cluster
    for_absent_ns = cluster.waits.culprit_ns[cluster.waits.is_for_absent].sum()
    longest = cluster.longest_wait_for_absent() if 2 * for_absent_ns > cluster.matched.rows.duration_ns.sum() else None
    if longest and longest[0].rank is not None and not prediction.absent_keep_pace:
        message = _(
            "Most of the time in these ranks' collectives is a wait for rank {rank}, which was not profiled. "
            "A faster link would not shorten that, and a gain on these ranks would only lengthen it."
        )
        yield message.format(rank=longest[0].rank)


def _on_stages(prediction: JobPrediction) -> Iterator[str]:
    if factors := sorted(prediction.stage_factors.items()):
        each = [Message("stage {number} ×{factor:.2f}", number=number, factor=factor) for number, factor in factors]
        message = _(
            "All that a stage does follows its load, with its launches, its optimizer and its own collectives: "
            "{stages}. Sends and receives stay as they were."
        )
        yield message.format(stages=_(units.listed(each[:8], len(each))))
        yield _("Whether the layers fit in a stage's memory is not checked.")


def _on_missing_ranks(prediction: JobPrediction) -> Iterator[str]:
    cluster, network = prediction.cluster, prediction.network
    lost = list({note.path: note for note in cluster.notes if note.kind.loses_data}.values())
    yield from (_("{note}.").format(note=_(note.message)) for note in lost[:_MOST_NAMED])
    if (more := len(lost) - _MOST_NAMED) > 0:
        yield ngettext("{count:,} more file is damaged.", "{count:,} more files are damaged.", more).format(count=more)
    if absent := cluster.absent:
        ranks = units.listed(list(map(str, absent[:8])), len(absent))
        yield ngettext("Rank {ranks} is absent.", "Ranks {ranks} are absent.", len(absent)).format(ranks=_(ranks))
    if len(network.absent.row) and prediction.absent_keep_pace:
        yield _("A member that was not profiled is taken to gain or lose as much as those that were.")
    elif len(network.absent.row):
        yield _(
            "A member that was not profiled is not changed. It arrives when it did, counted from the end of its "
            "previous collective."
        )
        if network.absent.early_ns.any():
            yield _("Where nobody waited for it, it is taken to have come as early as the other members usually did.")
    elif (cluster.matched.is_matched & ~cluster.waits.is_known).any():
        message = _("Nothing says how many ranks the job has. These {count:,} are taken to be all.")
        yield message.format(count=len(cluster.records))


def _on_summaries(prediction: JobPrediction) -> Iterator[str]:
    members = [member for member, rank in enumerate(prediction.network.ranks) if rank.is_from_summaries]
    if members and prediction.follows_advice:
        message = ngettext(
            "{ranks} has only summaries, so what the advice changes on it is estimated.",
            "{ranks} have only summaries, so what the advice changes on them is estimated.",
            len(members),
        )
        yield message.format(ranks=_named(prediction, members))
    elif members and prediction.stage_factors:
        message = ngettext(
            "{ranks} has only summaries. Its time between collectives follows its stage, and nothing else.",
            "{ranks} have only summaries. Their time between collectives follows their stage, and nothing else.",
            len(members),
        )
        yield message.format(ranks=_named(prediction, members))
    elif members:
        message = ngettext(
            "{ranks} has only summaries, with no kernels and no host. Its time between collectives stays as it was, "
            "and only the share of communication that was exposed is scaled.",
            "{ranks} have only summaries, with no kernels and no host. Their time between collectives stays as it "
            "was, and only the share of communication that was exposed is scaled.",
            len(members),
        )
        yield message.format(ranks=_named(prediction, members))


def _on_changes(prediction: JobPrediction) -> Iterator[str]:
    changes, cluster = prediction.changes, prediction.cluster
    with_timeline = [member for member, paths in prediction.changed.items() if not paths.is_from_summaries]
    for name, lacking in ranks_lacking(prediction.ranks).items():
        message = _("{type} runs on {count:,} of the {total:,} ranks whose kernels were changed.")
        yield message.format(type=name, count=len(with_timeline) - lacking, total=len(with_timeline))
    has_host = any(prediction.ranks[member].has_host for member in with_timeline)
    if any(isinstance(change, ScaleHost) for change in changes) and not has_host:
        yield _(NO_HOST)
    if any(isinstance(change, ScaleCommunication) for change in changes):
        if not len(cluster.matched.key):
            yield _(NO_COLLECTIVES)
        if types := {name: None for record in cluster.records for name in record.communication.communicating_types}:
            yield kernels_left_unscaled(list(types))
    if prediction.only and prediction.replay.scaled_ns:
        yield _("A collective's members share its transfer, so scaling it on one rank scales it on all of them.")
    if undivided_ns := prediction.replay.undivided_ns:
        message = _("{time} of collectives is not scaled, as its waits cannot be told from its transfers.")
        yield message.format(time=units.duration(undivided_ns))


def _on_collectives(prediction: JobPrediction) -> Iterator[str]:
    matched, network = prediction.cluster.matched, prediction.network
    if matched.count:
        yield _("A collective ends one transfer after its last member arrives, and each rank starts when it did.")
    if unmatched := int(((network.meetings.attends < 0) & (network.duration_ns >= 0)).sum()):
        message = ngettext(
            "{count:,} collective is matched with no other rank's, and keeps its duration.",
            "{count:,} collectives are matched with no other rank's, and keep their durations.",
            unmatched,
        )
        yield message.format(count=unmatched)
    if unmet := prediction.replay.unmet:
        message = ngettext(
            "{count:,} collective is matched in an impossible order, and does not wait for all of its members.",
            "{count:,} collectives are matched in an impossible order, and do not wait for all of their members.",
            unmet,
        )
        yield message.format(count=unmet)
