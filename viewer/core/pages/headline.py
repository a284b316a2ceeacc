"""A part's headline: how long it took, what the time was spent on, and why."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from viewer.core import units
from viewer.core.analysis.device.overlap import step_windows
from viewer.core.analysis.diagnosis.division import Division, Portion, Spent
from viewer.core.analysis.diagnosis.verdict import BlockVerdict, CoreVerdict, FloorVerdict, PathVerdict, Verdict
from viewer.core.analysis.scope import TimeRange, hull
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import _, ngettext
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import task_count
from viewer.core.pages.page import Headline, Share
from viewer.core.pages.portions import hue_of, label_of, target_of_portions
from viewer.core.pages.text import WAITING_HUES, Hue, RichText, join, sentence
from viewer.core.pages.verdict import remarks_on, why_sentence
from viewer.core.workspace.analysed import AnalysedPart

_MOST_SHARES, LEAST_SHARE = 5, 0.02
_ALIKE_STEPS = 1.25
"""The longest step over the shortest, up to which their mean stands for them all."""


def part_headline(
    analysed: AnalysedPart, time_range: TimeRange | None = None, cluster: Cluster | None = None
) -> Headline:
    """The headline of a whole part, or of a range on its own clock."""
    return headline_of(Diagnosis(analysed, time_range, cluster))


def headline_of(diagnosis: Diagnosis) -> Headline:
    if not diagnosis.division.portions:
        return _without_timings(diagnosis)
    steps = _like_steps(diagnosis)
    division = diagnosis.division.scaled_to(round(diagnosis.division.length_ns / (steps or 1)))
    figure = units.duration(division.length_ns)
    return Headline(
        _("{time} a step").format(time=figure) if steps else figure,
        " · ".join(_caption(diagnosis, steps)),
        tuple(_shares(diagnosis, division)),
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

    minor, ambers = minor_portions(division), cycle(WAITING_HUES)
    work = [portion for portion in division.portions if portion.spent.is_work]
    waits = sorted((portion for portion in division.portions if portion not in work), key=lambda wait: -wait.time_ns)
    for portion in work + waits:
        if portion not in minor:
            yield share(label_of(diagnosis, portion.spent), hue_of(portion.spent) or next(ambers), [portion])
    if minor:
        yield share(_("Other"), Hue.NEUTRAL, minor)


def _like_steps(diagnosis: Diagnosis) -> int:
    """How many steps the run is, if it is nothing else and they take about as long as each other. Otherwise 0."""
    windows, span_ns = list(step_windows(diagnosis.analyses.step_extents).values()), diagnosis.part.tasks.span_ns
    if diagnosis.time_range or not windows or (windows[0][0], windows[-1][1]) != span_ns:
        return 0
    lengths_ns = np.diff(windows)
    return len(windows) if lengths_ns.max() <= _ALIKE_STEPS * lengths_ns.min() else 0


def _caption(diagnosis: Diagnosis, like_steps: int) -> Iterator[str]:
    capture = diagnosis.part.capture
    if capture.is_simulated:
        yield _(capture.timing.value)
    if diagnosis.time_range:
        yield _("the selected range")
    elif meaning := _what_the_figure_is(diagnosis, like_steps):
        yield meaning
    elif not capture.is_simulated:
        yield _("from first task to last")
    if diagnosis.division.share(Spent.UNRECORDED_WORK) >= LEAST_SHARE:
        yield _("partly inferred")


def _what_the_figure_is(diagnosis: Diagnosis, like_steps: int) -> str:
    verdict, tasks, steps = diagnosis.verdict, diagnosis.part.tasks, len(diagnosis.analyses.step_extents)
    if tasks.span_ns is None:
        return _("the tasks' times added up")
    if (focus_ns := diagnosis.part.capture.focus_ns) and hull([focus_ns, tasks.span_ns]) != focus_ns:
        return _("stretched by a stray timestamp")
    if isinstance(verdict, FloorVerdict) and verdict.is_possible and verdict.floor_ns < verdict.division.length_ns:
        messages = {CoreVerdict: _("{time} with no core idle"), PathVerdict: _("{time} if no ready task waited")}
        return messages[type(verdict)].format(time=units.duration(verdict.floor_ns))
    if isinstance(verdict, BlockVerdict):
        return ngettext("{count:,} kernel", "{count:,} kernels end to end", len(tasks)).format(count=len(tasks))
    if steps == 1:
        return _("one step captured")
    if like_steps:
        message = _("mean of {count:,} steps, {time} in all")
        return message.format(count=steps, time=units.duration(verdict.division.length_ns))
    return _("{count:,} steps in all").format(count=steps) if steps else ""


def _without_timings(diagnosis: Diagnosis) -> Headline:
    part, captured_ns = diagnosis.part, diagnosis.analysed.captured_ns
    if len(part.tasks):
        edges = len(part.edges or ())
        message = ngettext(
            "The files hold {count:,} dependency between tasks, but not how long the tasks took.",
            "The files hold {count:,} dependencies between tasks, but not how long the tasks took.",
            edges,
        )
        why = sentence(message, count=edges)
        return Headline(task_count(len(part.tasks)), _("no timings"), why=why)
    if captured_ns:
        why = join(_("No task on a device was recorded, so there is no time to divide."))
        return Headline(units.duration(captured_ns[1] - captured_ns[0]), _("the whole capture"), why=why)
    return Headline(_("No tasks"), _("no timings"))
