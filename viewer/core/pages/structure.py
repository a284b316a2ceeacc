"""The model in words: its iterations and layers, what a step takes, and its MFU."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.analysis.structure.iterations import LikeIterations, covered_share, iterations_or_whole
from viewer.core.analysis.structure.labels import MOST_ITERATIONS, Tier
from viewer.core.analysis.structure.mfu import GroupMfu, Mfu
from viewer.core.analysis.structure.time_tree import Branch, Rest, TimeTree
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.analysis.structure.titles import peers_title
from viewer.core.messages import _, in_a_row, ngettext
from viewer.core.model.arrays import NONE, Ints
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import Evidence, and_more
from viewer.core.pages.page import Page, Segments, whole_percent
from viewer.core.pages.text import Hue, RichText, bold, faint, join, link, sentence, shortened
from viewer.core.workspace.pointing import target_of_groups

BAR_HUES = Hue.BUSY, Hue.COMMUNICATION, Hue.WAITING, Hue.SECOND_WAITING
"""For the pieces of `Branch.bar_ns`."""
_MOST_BARS = 10


def write_structure(page: Page, diagnosis: Diagnosis) -> None:
    analyses, mfu = diagnosis.analyses, diagnosis.mfu
    if mfu is None or diagnosis.time_range:
        return
    groups, kinds = iterations_or_whole(analyses.iterations), analyses.iterations
    if not (len(structure := mfu.times.structure) or structure.labels.unlisted_iterations or mfu.of_groups(groups)):
        return
    page.heading(_("The model"))
    page.sentences(*_found_sentences(mfu.times, kinds))
    page.values(_step_figures(diagnosis, kind) for kind in kinds if kind.phase is not None or len(kind.groups) > 1)
    write_mfu(page, mfu, groups)
    if analyses.peers is None:
        return
    tree = TimeTree(analyses.peers, mfu.times, (), waits_ns=diagnosis.in_job.waits_by_group_ns)
    for kind in kinds:
        steps = tree.branch(kind.groups, ())
        if kind.phase is None:
            heading = _("Time in the mean step")
        else:
            heading = _("{steps}, on average").format(steps=peers_title(tree.structure, int(kind.groups[0])))
        write_branches(
            page, diagnosis, steps.children[0] if len(steps.children) == 1 else steps, mfu, heading, len(kind.groups)
        )
    if not kinds:
        write_branches(page, diagnosis, tree.whole, mfu, _("Time by group"))


def _found_sentences(times: GroupTimes, kinds: list[LikeIterations]) -> Iterator[RichText]:
    """What was found, whether it is inferred, and how much it covers."""
    labels, count = times.structure.labels, sum(len(kind.groups) for kind in kinds)
    share = whole_percent(covered_share(times))
    if count:
        steps = ngettext("{count:,} whole step", "{count:,} whole steps", count).format(count=count)
        inferred = int(times.structure.is_inferred(iterations_or_whole(kinds)).sum())
        if 0 < inferred < count:
            message = _("{what}: {marked:,} marked in the trace, and {inferred:,} inferred from the kernels.")
            yield sentence(message, what=bold(steps), marked=count - inferred, inferred=inferred)
        else:
            yield _found(steps, is_inferred=inferred > 0)
    if labels.unlisted_iterations:
        message = _("The kernels repeat {count:,} times. Over {limit:,} steps without layers are not listed.")
        yield sentence(message, count=labels.unlisted_iterations, limit=MOST_ITERATIONS)
    if labels.stacks:
        layers = _("{count} layers").format(count=" + ".join(map(str, labels.stacks)))
        yield _found(layers, is_inferred=Tier.LAYER in labels.inferred)
        yield sentence(_("The layers hold {share} of the kernels' time."), share=share)
    else:
        yield join(_("No repeated layers were found."))
        if count and share != whole_percent(1):
            yield sentence(_("The whole steps hold {share} of the kernels' time."), share=share)


def caveats_line(mfu: GroupMfu) -> str:
    """What the figures of a tree rest on, where that is not the trace itself."""
    inferred, has_mfu = mfu.times.structure.labels.inferred, mfu.at_peak_ns[NONE] > 0
    names = _("steps"), _("phases"), _("layers"), _("modules")
    tiers, whole = [names[tier] for tier in sorted(inferred)], mfu.of_groups(np.array([NONE]))
    return in_a_row(
        _("The {levels} are inferred from the kernels.").format(levels=_(units.listed(tiers))) if tiers else "",
        _("≥ means that some kernels' operations are unknown.") if whole and whole.is_lower_bound else "",
        _peak_sentence(mfu) if has_mfu and mfu.is_peak_assumed else "",
    )


def mfu_text(mfu: Mfu) -> str:
    percent = whole_percent(mfu.value) if mfu.value >= 0.1 else f"{100 * mfu.value:.2g}%"
    return f"≥\u00a0{percent}" if mfu.is_lower_bound else percent


def write_mfu(page: Page, mfu: GroupMfu, groups: Ints) -> None:
    if found := mfu.of_groups(groups):
        message = _("**MFU {mfu}**, counting idle time. Operations are known for {share} of the kernels' time.")
        figure = sentence(message, mfu=mfu_text(found), share=whole_percent(found.known_share))
        page.sentences(figure, faint(_peak_sentence(mfu)))
    elif mfu.times.kernel_time_ns[groups].any() and mfu.unknown_ns[groups].any():
        page.paragraph(faint(_why_no_mfu(mfu)))


def _peak_sentence(mfu: GroupMfu) -> str:
    if mfu.is_peak_assumed:
        message = _("The trace does not name its device, so the peaks of {device} are assumed.")
    elif mfu.efficiency.guess:
        message = _("The peaks are those of {device}, which is inferred.")
    else:
        message = _("The peaks are those of {device}, as you chose.")
    return message.format(device=mfu.efficiency.device.name)


def _why_no_mfu(mfu: GroupMfu) -> str:
    if not mfu.has_peak:
        return _("The device's peak is unknown, so there is no MFU.")
    return _("Too few of the matrix kernels' operations are known to give an MFU.")


def write_branches(page: Page, evidence: Evidence, parent: Branch, mfu: GroupMfu, heading: str, count: int = 1) -> None:
    """What some groups' time is made of, divided by `count`. Of many parts, the longest."""
    children, whole_ns = parent.children, max(1, parent.time_ns)
    longest = set(sorted(children, key=lambda child: -child.time_ns)[:_MOST_BARS])
    rows = []
    for child in (child for child in children if child in longest):
        found = None if child.rest else mfu.of_groups(child.groups)
        value = join(faint(f"MFU {mfu_text(found)} · ") if found else "", units.duration(child.time_ns / count))
        rows.append((_branch_link(evidence, child, count), bar_segments(child, whole_ns), value))
    if rows:
        page.heading(heading)
        has_mfu = mfu.of_groups(parent.groups) is not None
        page.bars(rows, label_percent=38 if has_mfu else 50, value_percent=44 if has_mfu else 24)
    if len(children) > len(rows):
        page.paragraph(faint(and_more(len(children) - len(rows))))


def bar_segments(branch: Branch, whole_ns: int) -> Segments:
    return [(hue, time_ns / whole_ns) for hue, time_ns in zip(BAR_HUES, branch.bar_ns, strict=True)]


def bar_labels(*branches: Branch) -> tuple[str, str, str, str]:
    """What the pieces of their bars are called."""
    tells_waits = any(branch.wait_ns for branch in branches)
    communication = _("Transfers") if tells_waits else _("Communication")
    return _("Computing"), communication, _("Waiting for peers"), _("Device idle")


def group_link(evidence: Evidence, text: object, groups: Ints | int) -> RichText:
    return link(text, target_of_groups(evidence.analysed, np.atleast_1d(groups)))


def _found(what: str, *, is_inferred: bool) -> RichText:
    message = _("{what}, inferred from the kernels.") if is_inferred else _("{what}, marked in the trace.")
    return sentence(message, what=bold(what))


def _step_figures(evidence: Evidence, kind: LikeIterations) -> tuple[RichText, RichText]:
    structure, count, rate = evidence.analyses.structure, len(kind.groups), kind.tokens_per_s
    assert structure is not None
    figures = [bold(_("{time} a step").format(time=units.duration(kind.mean_ns)))]
    if count > 1:
        message = _("mean of {count:,}, median {time}")
        figures.append(join(message.format(count=count, time=units.duration(kind.median_ns))))
    if rate:
        figures.append(join(tokens_text(rate)))
    title = peers_title(structure, int(kind.groups[0]))
    return group_link(evidence, title, kind.groups), join(*figures, separator=" · ")


def tokens_text(tokens_per_s: float) -> str:
    return _("{rate} tokens/s").format(rate=units.rate(tokens_per_s))


def _branch_link(evidence: Evidence, branch: Branch, parents: int) -> RichText:
    title = branch.title
    if branch.rest is Rest.IDLE:
        return join(title)
    if branch.rest:
        return evidence.tasks(title, branch.tasks_of_rest(evidence.part.tasks), title)
    each = len(branch.groups) / parents
    return join(group_link(evidence, shortened(title, 28), branch.groups), faint(f" ×{each:.4g}") if each != 1 else "")
