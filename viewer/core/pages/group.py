"""The page for a selected iteration, phase, layer or module, or for several."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.analysis.scope import scope_of
from viewer.core.analysis.structure.iterations import LikeIterations, tokens_of
from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.peers import Peers, is_whole_iteration
from viewer.core.analysis.structure.time_tree import Branch, TimeTree
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.analysis.structure.titles import group_title, title_of_peers
from viewer.core.analysis.structure.tree import Structure
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import _
from viewer.core.model.arrays import Ints, mask_of
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.overview import write_top_operators
from viewer.core.pages.page import Page, whole_percent
from viewer.core.pages.standouts import write_standout
from viewer.core.pages.structure import (
    BAR_HUES,
    bar_labels,
    bar_segments,
    group_link,
    tokens_text,
    write_branches,
    write_mfu,
)
from viewer.core.pages.text import RichText, bold, faint, join, sentence, swatch
from viewer.core.workspace.selection import Selection

_MOST_STANDOUTS = 2


def write_groups(
    page: Page, evidence: Evidence, selection: Selection, hints: UserHints, cluster: Cluster | None
) -> None:
    analyses, groups = evidence.analyses, selection.groups
    peers, mfu = analyses.peers, analyses.mfu(hints)
    assert peers is not None
    assert mfu is not None
    tree = TimeTree(peers, mfu.times, (), waits_ns=evidence.analysed.in_job(cluster).waits_by_group_ns)
    structure, branch = tree.structure, tree.branch(groups, ())
    page.title(selection.title or title_of_peers(structure, groups))
    _write_place(page, evidence, structure, groups)
    page.wide_bar(bar_segments(branch, max(1, branch.time_ns)))
    page.values([*_times(branch), *_figures(evidence, peers, mfu.times, groups)])
    write_mfu(page, mfu, groups)

    standouts = [standout for standout in analyses.standouts if np.isin(standout.groups, groups).any()]
    if standouts:
        page.heading(_("Stands out"))
    for standout in standouts[:_MOST_STANDOUTS]:
        write_standout(page, evidence, standout)
    write_branches(page, evidence, branch, mfu, _("Inside it") if len(groups) == 1 else _("Inside them"))
    write_top_operators(
        page, evidence, scope_of(evidence.part, None, mask_of(selection.tasks, len(evidence.part.tasks)))
    )


def _write_place(page: Page, evidence: Evidence, structure: Structure, groups: Ints) -> None:
    """The groups that all of these are in, and how far they can be trusted."""
    parents, remarks = structure.parent[groups], []
    while np.ptp(parents) and parents.min() >= 0:
        parents = structure.parent[parents]
    trail = [group_link(evidence, group_title(structure, one), one) for one in structure.trail(int(parents.min()))]
    if trail:
        remarks.append(sentence(_("In {groups}."), groups=join(*trail, separator=" › ")))
    if structure.is_inferred(groups).all():
        remarks.append(faint(_("Inferred from the kernels.")))
    if ((structure.tier[groups] == Tier.ITERATION) & ~is_whole_iteration(structure)[groups]).any():
        remarks.append(faint(_("The capture holds only a part of it.")))
    if remarks:
        page.sentences(*remarks)


def _times(branch: Branch) -> Iterator[tuple[object, RichText]]:
    yield _("Time"), bold(units.duration(branch.time_ns))
    for hue, label, time_ns in zip(BAR_HUES, bar_labels(branch), branch.bar_ns, strict=True):
        if time_ns:
            yield swatch(hue, label), join(units.duration(time_ns), " ", faint(whole_percent(time_ns / branch.time_ns)))


def _figures(evidence: Evidence, peers: Peers, times: GroupTimes, groups: Ints) -> Iterator[tuple[str, object]]:
    structure, times_ns = times.structure, times.time_ns[groups]

    def timed(group: int) -> RichText:
        return join(
            group_link(evidence, group_title(structure, group), group), " ", units.duration(times.time_ns[group])
        )

    yield _("Tasks"), f"{int(times.task_count[groups].sum()):,}"
    if len(groups) > 1:
        yield _("Count"), f"{len(groups):,}"
        yield _("Mean"), units.duration(times_ns.mean())
        yield _("Longest"), timed(int(groups[times_ns.argmax()]))
    elif len(alike := peers.of_group(int(groups[0]))) > 1:
        everyone = group_link(evidence, _("all {count:,}").format(count=len(alike)), alike)
        median = units.duration(float(np.median(times.time_ns[alike])))
        yield _("Its peers"), sentence(_("{time}, the median of {all}"), time=median, all=everyone)
    if (structure.tier[groups] == Tier.ITERATION).all():
        steps = LikeIterations(None, groups, times_ns, tokens_of(structure, groups))
        if rate := steps.tokens_per_s:
            yield _("Tokens"), f"{int(steps.tokens.clip(min=0).sum()):,} · {tokens_text(rate)}"
