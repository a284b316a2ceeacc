"""Which rank is slow, and why."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.cluster.blame import Cause, fast_ranks
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import Figure
from viewer.core.messages import N_, _, in_a_row, ngettext
from viewer.core.model.arrays import number_rows
from viewer.core.pages.page import Page, Paragraph, Style
from viewer.core.pages.text import Hue, RichText, coloured, faint, join, sentence

_SLOW = {
    Cause.DEVICE: N_("**{rank} is slow**: its **device** computes longer, which costs {time} a step."),
    Cause.HOST: N_("**{rank} is slow**: its **host** leaves the device idle, which costs {time} a step."),
    Cause.LINK: N_("**{rank} is slow**: its **link** moves data more slowly, which costs {time} a step."),
    Cause.UNKNOWN: N_("**{rank} is slow** for an **unknown** cause, which costs {time} a step."),
}
_CAUSES: dict[str, str] = {
    Cause.DEVICE: N_("device"),
    Cause.HOST: N_("host"),
    Cause.LINK: N_("link"),
    Cause.UNKNOWN: N_("unknown"),
}
_IMBALANCE, _NOTABLE_SHARE = 1.1, 0.05
_MOST_NAMED, _MOST_RANKS_PRINTED = 3, 32


def cluster_verdict(cluster: Cluster) -> RichText:
    if cluster.slow:
        names, worst = [cluster.records[slow.member].name for slow in cluster.slow], cluster.slow[0]
        lead = sentence(_(_SLOW[worst.cause]), rank=names[0], time=units.duration(worst.excess_ns))
        others = ngettext("{ranks} is slow too.", "{ranks} are slow too.", len(names) - 1)
        too = others.format(ranks=_(units.listed(names[1 : 1 + _MOST_NAMED], len(names) - 1)))
        return join(lead, too, separator=" ") if len(names) > 1 else lead
    if len(cluster.records) == 1:
        lead = sentence(_("**One rank cannot be set against others.**"))
    elif np.bincount(cluster.stage).max() == 1:
        lead = sentence(_("**No two ranks do the same work**, so none can be called slow."))
    elif cluster.absent or any(note.kind.loses_data for note in cluster.notes):
        lead = sentence(_("**None of these {count:,} ranks is slow.**"), count=len(cluster.records))
    else:
        lead = sentence(_("**No rank is slow.**"))
    return join(lead, *_wait_for_absent(cluster), *_ahead_of_most(cluster), *_imbalance(cluster), separator=" ")


def cause_of_slowness(cause: str) -> str:
    return _(_CAUSES[cause])


def _wait_for_absent(cluster: Cluster) -> Iterator[RichText]:
    step_ns = sum(cluster.figures.mean_ns(figure) for figure in (Figure.COMPUTING, Figure.EXPOSED, Figure.FREE))
    if (longest := cluster.longest_wait_for_absent()) and longest[1] > _NOTABLE_SHARE * np.nan_to_num(step_ns).max():
        message = _("The wait is for **rank {rank}**, whose profile is absent: {time} a step.")
        yield sentence(message, rank=longest[0], time=units.duration(longest[1]))


def _ahead_of_most(cluster: Cluster) -> Iterator[RichText]:
    if leads_ns := fast_ranks(cluster.figures, cluster.matched, cluster.stage):
        names = units.listed([cluster.records[member].name for member in leads_ns][:_MOST_NAMED], len(leads_ns))
        message = _("But **most take {time} a step longer** than {ranks}.")
        yield sentence(message, time=units.duration(min(leads_ns.values())), ranks=_(names))


def _imbalance(cluster: Cluster) -> Iterator[RichText]:
    by_stage = cluster.computing_by_stage_ns
    if by_stage and max(by_stage.values()) > _IMBALANCE * min(by_stage.values()):
        heavy, light = max(by_stage, key=by_stage.__getitem__), min(by_stage, key=by_stage.__getitem__)
        message = _(
            "The **stages are imbalanced**: stage {heavy} computes {most} a step, against {least} in stage {light}."
        )
        most, least = units.duration(by_stage[heavy]), units.duration(by_stage[light])
        yield sentence(message, heavy=heavy, light=light, most=most, least=least)


def cautions(cluster: Cluster) -> Iterator[str]:
    """What limits the verdict."""
    matched, absent = cluster.matched, cluster.absent
    if lost := [note for note in cluster.notes if note.kind.loses_data]:
        message = _("{note}.") if len(lost) == 1 else _("{note}; and {more:,} more.")
        yield message.format(note=_(lost[-1].message), more=len(lost) - 1)
    if absent:
        ranks = units.listed(list(map(str, absent[:8])), len(absent))
        yield ngettext("Rank {ranks} is absent.", "Ranks {ranks} are absent.", len(absent)).format(ranks=_(ranks))
    if len(cluster.records) == 1:
        return
    if not matched.count:
        yield _("No collective could be matched across ranks, so waits and clocks are unknown.")
    elif not matched.rows.group.where(lambda group: group and not group.startswith("…")).all():
        yield _("Some collectives have no group id, and are matched by name or order alone.")
    if any(record.communication.goes_by_order for record in cluster.records) and _counts_differ(cluster):
        yield _("The members of a group ran different numbers of collectives, so matching them by order may be wrong.")
    if not absent and (unpaired := int((matched.rows.is_pair & ~matched.is_matched).sum())):
        message = ngettext(
            "{count:,} send or receive has no partner.", "{count:,} sends and receives have no partner.", unpaired
        )
        yield message.format(count=unpaired)
    if cluster.slow and cluster.figures.step_counts.max() == 1:
        yield _("There is only one step, so this may be chance.")
    if cluster.stage.max() > 0 and any(record.stage is None for record in cluster.records):
        yield _("The stages are inferred from which ranks send to each other.")


def _counts_differ(cluster: Cluster) -> bool:
    rows = np.flatnonzero(~cluster.matched.rows.is_pair)
    group = cluster.matched.rows.group.ids[rows]
    return len(number_rows(group, cluster.matched.member_count[rows])[1]) > len(number_rows(group)[1])


def headline_page(cluster: Cluster) -> Page:
    page = Page([Paragraph(cluster_verdict(cluster), Style.LEAD)])
    counts = _("{ranks:,} ranks, with {collectives:,} collectives matched.")
    counted = faint(counts.format(ranks=len(cluster.records), collectives=cluster.matched.count))
    page.sentences(counted if len(cluster.records) > 1 else "", coloured(Hue.DOUBTFUL, in_a_row(*cautions(cluster))))
    return page


def cluster_page(cluster: Cluster) -> Page:
    """For the terminal. Of many ranks, those that cause the most waiting."""
    page, totals_ns = headline_page(cluster), {figure: cluster.figures.total_ns(figure) for figure in Figure}
    causes = {slow.member: cause_of_slowness(slow.cause) for slow in cluster.slow}
    worst = [*causes, *np.argsort(-totals_ns[Figure.CAUSED], kind="stable").tolist()]
    members = sorted(list(dict.fromkeys(worst))[:_MOST_RANKS_PRINTED])

    def row(member: int) -> list[str]:
        times = (units.duration(int(own[member])) if own[member] >= 0 else "" for own in totals_ns.values())
        offset_ns = cluster.clock_offset_ns(member)
        offset = "" if offset_ns is None else units.difference(offset_ns)
        return [cluster.records[member].name, *times, offset, causes.get(member, "")]

    page.heading(_("Over the whole capture"))
    header = (_("Rank"), *(_(figure.value) for figure in Figure), _("Clock (estimated)"), _("Slow"))
    page.grid(header, map(row, members), numbers=range(1, 2 + len(Figure)))
    if len(members) < len(cluster.records):
        page.paragraph(
            _("These are the {count} that cause the most waiting; --json has all.").format(count=len(members))
        )
    return page
