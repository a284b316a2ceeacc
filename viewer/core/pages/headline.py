"""A part's headline: how long it took, what the time was spent on, and why."""

from collections.abc import Iterator
from itertools import cycle

from viewer.core import units
from viewer.core.analysis.diagnosis.division import Division, Portion, Spent
from viewer.core.analysis.diagnosis.verdict import BlockVerdict, CoreVerdict, FloorVerdict, PathVerdict, Verdict
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.scope import TimeRange, hull
from viewer.core.analysis.structure.iterations import LikeIterations, iterations_or_whole
from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.pass_dumps import PassDumps
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import task_count
from viewer.core.pages.kernel_overview import kernel_headline
from viewer.core.pages.page import Headline, Share, adding_up
from viewer.core.pages.passes import dumps_headline
from viewer.core.pages.portions import hue_of, label_of, target_of_portions
from viewer.core.pages.structure import mfu_text, tokens_text
from viewer.core.pages.text import WAITING_HUES, Hue, RichText, join, sentence
from viewer.core.pages.verdict import remarks_on, why_sentence
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.inside import AnalysedKernel

_MOST_SHARES, LEAST_SHARE = 5, 0.02
_ALIKE_STEPS = 1.25
"""The longest step over the shortest, up to which their mean stands for them all."""
_PER_STEP = {
    None: N_("{time} a step"),
    Phase.PREFILL: N_("{time} a prefill step"),
    Phase.DECODE: N_("{time} a decode step"),
    Phase.MIXED: N_("{time} a mixed step"),
}


def part_headline(
    analysed: AnalysedPart,
    time_range: TimeRange | None = None,
    cluster: Cluster | None = None,
    hints: UserHints = NO_HINTS,
) -> Headline:
    """The headline of a whole part, or of a range on its own clock."""
    if isinstance(analysed, AnalysedKernel):
        return kernel_headline(analysed, time_range)
    return headline_of(Diagnosis(analysed, time_range, cluster, hints))


def headline_of(diagnosis: Diagnosis) -> Headline:
    if not diagnosis.division.portions:
        return _without_timings(diagnosis)
    steps = _like_steps(diagnosis)
    division = diagnosis.division.scaled_to(round(diagnosis.division.length_ns / (len(steps.groups) if steps else 1)))
    figure = units.duration(division.length_ns)
    return Headline(
        _(_PER_STEP[steps.phase]).format(time=figure) if steps else figure,
        " · ".join(_caption(diagnosis, steps)),
        adding_up(_shares(diagnosis, division)),
        why_sentence(diagnosis),
    )


def verdict_text(diagnosis: Diagnosis) -> RichText:
    """The headline and its remarks in words alone. Empty where the files do not say why the run took so long."""
    if type(diagnosis.verdict) is Verdict or not diagnosis.division.portions:
        return RichText()
    headline = headline_of(diagnosis)
    length = sentence(_("**{figure}** ({caption})."), figure=headline.figure, caption=headline.caption)
    return join(length, headline.why, *remarks_on(diagnosis), separator=" ")


def minor_portions(division: Division) -> list[Portion]:
    """Those that the bar shows together, as "Other". The first, which is the work, always stands alone."""
    falling = sorted(division.portions[1:], key=lambda portion: -portion.time_ns)
    notable = sum(portion.time_ns >= LEAST_SHARE * division.length_ns for portion in falling)
    all_fit = notable == len(falling) < _MOST_SHARES
    return [] if all_fit else falling[min(notable, _MOST_SHARES - 2) :]


def _shares(diagnosis: Diagnosis, division: Division) -> Iterator[Share]:
    def share(label: str, hue: Hue, portions: list[Portion]) -> Share:
        time_ns = sum(portion.time_ns for portion in portions)
        target = target_of_portions(diagnosis, portions)
        return Share(label, hue, time_ns / division.length_ns, units.duration(time_ns), target)

    # A profile keeps the first amber for its peers, so that each wait has the colour of its track.
    minor, ambers = minor_portions(division), cycle(WAITING_HUES[1:] if diagnosis.part.kernels else WAITING_HUES)
    work = [portion for portion in division.portions if portion.spent.is_work]
    waits = sorted((portion for portion in division.portions if portion not in work), key=lambda wait: -wait.time_ns)
    for portion in work + waits:
        if portion not in minor:
            yield share(label_of(diagnosis, portion.spent), hue_of(portion.spent) or next(ambers), [portion])
    if minor:
        yield share(_("Other"), Hue.NEUTRAL, minor)


def _like_steps(diagnosis: Diagnosis) -> LikeIterations | None:
    """The run's steps, if it is nothing else and they take about as long as each other."""
    if diagnosis.time_range or len(diagnosis.analyses.iterations) != 1:
        return None
    (steps,) = diagnosis.analyses.iterations
    is_all = steps.times_ns.sum() == diagnosis.division.length_ns
    return steps if is_all and _are_alike(steps) else None


def _are_alike(steps: LikeIterations) -> bool:
    return bool(steps.times_ns.max() <= _ALIKE_STEPS * steps.times_ns.min())


def _has_a_typical_step(steps: LikeIterations) -> bool:
    """The median of two is like neither, if they differ."""
    return len(steps.groups) > 2 or _are_alike(steps)


def _caption(diagnosis: Diagnosis, like_steps: LikeIterations | None) -> Iterator[str]:
    capture = diagnosis.part.capture
    if capture.is_simulated:
        yield _(capture.timing.value)
    if diagnosis.time_range:
        yield _("the selected range")
    elif meaning := _what_the_figure_is(diagnosis, like_steps):
        yield meaning
    elif not capture.is_simulated:
        yield _("from first task to last")
    if not diagnosis.time_range:
        yield from _step_figures(diagnosis, like_steps)
    if diagnosis.backlog_ns >= LEAST_SHARE * diagnosis.division.length_ns > 0:
        yield _("after {time} of unrecorded work").format(time=units.duration(diagnosis.backlog_ns))
    if diagnosis.division.share(Spent.UNRECORDED_WORK) >= LEAST_SHARE:
        yield _("partly inferred")


def _step_figures(diagnosis: Diagnosis, like_steps: LikeIterations | None) -> Iterator[str]:
    """What a typical step takes, unless the figure says so; and the MFU, unless too little is known of it."""
    kinds = diagnosis.analyses.iterations
    if like_steps is None:
        for kind in filter(_has_a_typical_step, kinds):
            figure = _(_PER_STEP[kind.phase]).format(time=units.duration(kind.median_ns))
            yield _("median {figure}").format(figure=figure) if len(kind.groups) > 1 else figure
    if len(kinds) == 1 and (rate := kinds[0].tokens_per_s):
        yield tokens_text(rate)
    if diagnosis.mfu and (mfu := diagnosis.mfu.of_groups(iterations_or_whole(kinds))) and not mfu.is_lower_bound:
        message = _("MFU {share} of an assumed peak") if diagnosis.mfu.is_peak_assumed else _("MFU {share}")
        yield message.format(share=mfu_text(mfu))


def _what_the_figure_is(diagnosis: Diagnosis, like_steps: LikeIterations | None) -> str:
    verdict, tasks = diagnosis.verdict, diagnosis.part.tasks
    if tasks.span_ns is None:
        return _("the tasks' times added up")
    if (focus_ns := diagnosis.part.capture.focus_ns) and hull([focus_ns, tasks.span_ns]) != focus_ns:
        return _("stretched by a stray timestamp")
    if isinstance(verdict, FloorVerdict) and verdict.is_possible and verdict.floor_ns < verdict.division.length_ns:
        messages = {CoreVerdict: _("{time} with no core idle"), PathVerdict: _("{time} if no ready task waited")}
        return messages[type(verdict)].format(time=units.duration(verdict.floor_ns))
    if isinstance(verdict, BlockVerdict):
        return ngettext("{count:,} kernel", "{count:,} kernels end to end", len(tasks)).format(count=len(tasks))
    return _steps_captured(diagnosis, like_steps)


def _steps_captured(diagnosis: Diagnosis, like_steps: LikeIterations | None) -> str:
    structure, kinds = diagnosis.analyses.structure, diagnosis.analyses.iterations
    if not (structure and kinds):
        return ""
    count, length_ns = sum(len(kind.groups) for kind in kinds), diagnosis.division.length_ns
    if like_steps:
        words = _("mean of {count:,} steps, {time} in all") if count > 1 else _("one step captured")
    elif sum(int(kind.times_ns.sum()) for kind in kinds) >= (1 - LEAST_SHARE) * length_ns:
        words = _("{count:,} steps in all") if count > 1 else _("one step captured")
    else:
        words = ngettext("holds {count:,} whole step", "holds {count:,} whole steps", count)
    words = words.format(count=count, time=units.duration(length_ns))
    return _("{steps} (inferred)").format(steps=words) if Tier.ITERATION in structure.labels.inferred else words


def _without_timings(diagnosis: Diagnosis) -> Headline:
    part, captured_ns = diagnosis.part, diagnosis.analysed.captured_ns
    if len(part.tasks):
        edges = len(part.edges or ())
        message = ngettext(
            "The files hold {count:,} dependency between tasks, but not how long the tasks took.",
            "The files hold {count:,} dependencies between tasks, but not how long the tasks took.",
            edges,
        )
        why = (
            sentence(message, count=edges)
            if part.edges is not None
            else join(_("The files do not say when or for how long they ran."))
        )
        return Headline(task_count(len(part.tasks)), _("no timings"), why=why)
    if captured_ns:
        why = join(_("No task on a device was recorded, so there is no time to divide."))
        return Headline(units.duration(captured_ns[1] - captured_ns[0]), _("the whole capture"), why=why)
    dumps = part.tables.get(PassDumps)
    return dumps_headline(dumps) if dumps else Headline(_("No tasks"), _("no timings"))
