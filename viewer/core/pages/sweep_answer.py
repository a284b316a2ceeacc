"""A sweep's answer for one problem: the best time, what it beats, and the configuration to paste."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core import units
from viewer.core.analysis.prose import translated
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import NONE, Flags
from viewer.core.model.sweep import Sweep
from viewer.core.pages.page import Card, Headline, Page, whole_percent
from viewer.core.pages.sweep import best_cases_page
from viewer.core.pages.text import Hue, RichText, bold, coloured, faint, join, sentence
from viewer.core.tuner.influence import greatest_influence
from viewer.core.tuner.parameters import Parameter, parameters_of
from viewer.core.tuner.printing import text_to_paste
from viewer.core.tuner.ranking import Ranking, ranking_of
from viewer.core.workspace.target import SweepCase


@dataclass(frozen=True)
class SweepAnswer:
    headline: Headline
    cards: tuple[Card, ...] = ()
    times_us: tuple[tuple[str, Hue, float], ...] = ()
    """The best case and those that it is held against, each with its label."""

    def page(self) -> Page:
        page = Page([self.headline])
        if self.times_us:
            longest_us = max(time_us for _label, _hue, time_us in self.times_us)
            rows = ((label, [(hue, us / longest_us)], microseconds(us)) for label, hue, us in self.times_us)
            page.bars(rows, label_percent=12, value_percent=12)
        page.blocks += self.cards
        return page


def microseconds(time_us: float) -> str:
    return units.duration(1000 * time_us)


def sweep_answer(
    sweep: Sweep, ranking: Ranking, parameters: Sequence[Parameter], problem: int | None, mine: int = NONE
) -> SweepAnswer:
    """`mine` is the case of that problem that has the user's own configuration."""
    if problem is None or (best := int(ranking.best[problem])) < 0:
        return SweepAnswer(Headline(_("Nothing measured"), why=join(_("No case has a time."))))
    among = (ranking.problem == problem) & sweep.is_measured
    count, best_us = int(among.sum()), float(sweep.duration_us[best])
    times_us = [(_("Best"), Hue.BUSY, best_us)]
    if mine >= 0:
        times_us.append((_("Mine"), Hue.AMOUNT, float(sweep.duration_us[mine])))
    if count > 1:
        times_us.append((_("Median"), Hue.NEUTRAL, float(np.median(sweep.duration_us[among]))))
    caption = ngettext("best of {count:,} case", "best of {count:,} cases", count).format(count=count)
    headline = Headline(microseconds(best_us), caption, why=_why(sweep, ranking, parameters, problem, among))
    return SweepAnswer(headline, (_card(sweep, ranking, among, best, mine),), tuple(times_us) if count > 1 else ())


def _why(sweep: Sweep, ranking: Ranking, parameters: Sequence[Parameter], problem: int, among: Flags) -> RichText:
    name, count = translated(ranking.problem_names[problem]), len(ranking.problem_names)
    which = _("This is for {problem}, one of {count:,} problems.") if count > 1 else _("This is for {problem}.")
    scope = faint(which.format(problem=name, count=count))
    if (influence := greatest_influence(parameters, sweep.duration_us, among)) is None:
        return join(_("No one parameter stands out."), scope, separator=" ") if among.sum() > 1 else scope
    matters = sentence(
        _("**{parameter} matters most**: the median is {least} at {best}, and {most} at {worst}."),
        parameter=translated(influence.parameter.title),
        least=microseconds(influence.best_us),
        best=translated(influence.best),
        most=microseconds(influence.worst_us),
        worst=translated(influence.worst),
    )
    return join(matters, scope, separator=" ")


def _card(sweep: Sweep, ranking: Ranking, among: Flags, best: int, mine: int) -> Card:
    buttons = ((_("Show"), SweepCase(best)),)
    if mine >= 0 and (ranking.is_tied[mine] or not ranking.behind[mine]):
        return Card(_("Keep your configuration"), RichText(), join(_("It is as fast as the best.")), buttons=buttons)
    against_us = sweep.duration_us[mine] if mine >= 0 else np.median(sweep.duration_us[among])
    gain = RichText()
    if saving_us := against_us - sweep.duration_us[best]:
        saves = _("Saves {time} ({share})").format(
            time=microseconds(saving_us), share=whole_percent(saving_us / against_us)
        )
        against = _("against yours") if mine >= 0 else _("against the median case")
        gain = join(coloured(Hue.GOOD, bold(saves)), " ", faint(against))
    has_kind = sweep.kind[best] and len(sweep.kind.values) > 1
    kind = [_("Its kind is {kind}.").format(kind=sweep.kind[best])] if has_kind else []
    cause = join(*kind, _next_best(sweep, ranking, among), separator=" ")
    code = text_to_paste(sweep, best)
    return Card(_("Use the fastest configuration"), gain, cause, code, buttons)


def _next_best(sweep: Sweep, ranking: Ranking, among: Flags) -> str:
    if tied := int(ranking.is_tied[among].sum()):
        return ngettext(
            "Repeats cannot tell it from {count:,} other case.",
            "Repeats cannot tell it from {count:,} other cases.",
            tied,
        ).format(count=tied)
    next_us = sweep.duration_us[among & (ranking.rank == 2)]
    if not len(next_us):
        return _("No other case of this problem was measured.")
    return _("The next best takes {time}.").format(time=microseconds(next_us[0]))


def answer_page(sweep: Sweep, ranking: Ranking) -> Page:
    """The answer for the problem of the fastest case, on which the window opens too."""
    problem = next(iter(ranking.problem[sweep.fastest(1)].tolist()), None)
    return sweep_answer(sweep, ranking, parameters_of(sweep, ranking), problem).page()


def sweep_page(samples: Sweep) -> Page:
    """The answer, and then the best case of each problem."""
    sweep = samples.by_case
    ranking = ranking_of(sweep)
    return Page(answer_page(sweep, ranking).blocks + best_cases_page(sweep, ranking).blocks)
