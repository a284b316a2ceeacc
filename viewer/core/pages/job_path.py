"""The job's critical path in words: which ranks and causes it runs through, and where a leg leads."""

from collections.abc import Iterator, Sequence

import numpy as np

from viewer.core import units
from viewer.core.job_replay.measured_path import MeasuredPath
from viewer.core.messages import N_, _, in_a_row, ngettext
from viewer.core.model.arrays import NONE, Ints
from viewer.core.pages.cluster_verdict import rank_names
from viewer.core.pages.following import Followed, absent_rank, to_stretch
from viewer.core.pages.page import Page, Share, adding_up
from viewer.core.pages.text import Hue, faint, join, shortened, swatch
from viewer.core.workspace.run import Run

CAUSE_HUES = Hue.BUSY, Hue.THIRD_WAITING, Hue.SECOND_WAITING, Hue.NEUTRAL, Hue.COMMUNICATION
_CAUSE_LABELS = N_("Computing"), N_("Waiting for the host"), N_("Device idle"), N_("Not profiled"), N_("Communication")
"""Both are in the order of `CAUSES`."""
_MOST_ROWS_PRINTED, _LEAST_SHARE = 6, 0.02


def cause_shares(path: MeasuredPath) -> tuple[Share, ...]:
    return adding_up(
        Share(_(label), hue, time_ns / path.total_ns, units.duration(time_ns))
        for label, hue, time_ns in zip(_CAUSE_LABELS, CAUSE_HUES, path.times_ns.sum(axis=0).tolist(), strict=True)
        if time_ns
    )


def path_rows(path: MeasuredPath, most: int) -> list[tuple[list[int], Share]]:
    """The members in each row of a picture, and their share. If there are too many, the lesser ones share a row."""
    members = [member for member in path.by_member_ns if member != NONE]
    absent = [[NONE]] if NONE in path.by_member_ns else []
    room = max(1, most - len(absent))
    notable = [member for member in members if path.by_member_ns[member].sum() >= _LEAST_SHARE * path.total_ns]
    named = members if len(members) <= room else notable[: room - 1]
    rows = [[member] for member in sorted(named)] + list(filter(None, [members[len(named) :]])) + absent
    times_ns = [int(_times_of(path, row).sum()) for row in rows]
    shares = (
        Share(_title_of(path, row), Hue.NEUTRAL, time_ns / path.total_ns, units.duration(time_ns))
        for row, time_ns in zip(rows, times_ns, strict=True)
    )
    return list(zip(rows, adding_up(shares), strict=True))


def _times_of(path: MeasuredPath, members: Sequence[int]) -> Ints:
    times_ns: Ints = np.sum([path.by_member_ns[member] for member in members], axis=0)
    return times_ns


def _title_of(path: MeasuredPath, members: Sequence[int]) -> str:
    if len(members) > 1:
        return _("{count:,} others").format(count=len(members))
    if members[0] != NONE:
        return path.cluster.records[members[0]].name
    return _("Absent ranks") if (path.legs.until[path.legs.member == NONE] != NONE).any() else _("Not profiled")


def path_summary(path: MeasuredPath) -> str:
    count = len(path.by_member_ns.keys() - {NONE})
    message = ngettext("{time} through {count:,} rank, inferred", "{time} through {count:,} ranks, inferred", count)
    return message.format(time=units.duration(path.total_ns), count=count)


def path_caution(path: MeasuredPath) -> str:
    if not (members := path.summarised):
        return ""
    message = _("Only the summaries of {ranks} were read, so computing, idle time and overlap are estimated there.")
    return message.format(ranks=rank_names(path.cluster, members))


def write_job_path(page: Page, path: MeasuredPath) -> None:
    if not path.total_ns:
        return
    page.heading(_("Critical path of the job"))
    causes = (swatch(share.hue, f"{share.label} {share.percent}") for share in cause_shares(path))
    page.paragraph(join(path_summary(path), *causes, separator="  "))
    bars = (
        (
            share.label,
            list(zip(CAUSE_HUES, (_times_of(path, members) / path.total_ns).tolist(), strict=True)),
            f"{share.amount} ({share.percent})",
        )
        for members, share in path_rows(path, _MOST_ROWS_PRINTED)
    )
    page.bars(bars, label_percent=16, value_percent=20)
    if caution := path_caution(path):
        page.paragraph(faint(caution))


def leg_lines(path: MeasuredPath, leg: int) -> Iterator[str]:
    """A sentence about a leg, and then its time by cause."""
    yield _leg_in_words(path, leg)
    for label, time_ns in zip(_CAUSE_LABELS, path.times_ns[leg].tolist(), strict=True):
        if time_ns:
            yield f"{_(label)}: {units.duration(time_ns)}"


def _leg_in_words(path: MeasuredPath, leg: int) -> str:
    cluster, member, until = path.cluster, int(path.legs.member[leg]), int(path.legs.until[leg])
    time = units.duration(int(path.times_ns[leg].sum()))
    if until == NONE and member == NONE:
        return _("{time} before the first task of the next rank on the path.").format(time=time)
    if until == NONE:
        return _("{time} on {rank}, up to its end.").format(time=time, rank=cluster.records[member].name)
    if member != NONE:
        message, rank = _("{time} on {rank}, up to the end of {collective}."), cluster.records[member].name
    elif rank := absent_rank(cluster, until):
        message = _("{time} on {rank}, whose profile is not open, up to the end of {collective}.")
    else:
        message = _("{time} on a rank whose profile is not open, up to the end of {collective}.")
    return message.format(time=time, rank=rank, collective=shortened(cluster.matched.rows.name[until], 36))


def follow_leg(path: MeasuredPath, leg: int, run: Run | None) -> Followed:
    legs, words = path.legs, _leg_in_words(path, leg)
    if (member := int(legs.member[leg])) == NONE:
        return Followed(words)
    if legs.until[leg] != NONE and (kernel := path.cluster.matched.rows.ran_before[legs.until[leg]]):
        words = in_a_row(words, _("Its last kernel before that is {kernel}.").format(kernel=shortened(kernel)))
    stretch = int(legs.start_ns[leg]), int(legs.arrival_ns[leg])
    return to_stretch(path.cluster.records[member].name, stretch, run, words)
