"""What a search's trials say: the gain on the base, the edits that bring it, and each trial's own story."""

from enum import Enum, auto
from itertools import groupby

import numpy as np

from viewer.core import units
from viewer.core.messages import _, ngettext
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.model.trials import TRIALS_FILE
from viewer.core.pages.page import Card, Headline, Page, whole_percent
from viewer.core.pages.sweep_answer import SweepAnswer, microseconds
from viewer.core.pages.text import Hue, RichText, bold, coloured, faint, join, sentence
from viewer.core.tuner.ranking import TOP, Ranking, ranking_as_one
from viewer.core.tuner.trials import (
    ORIGIN_SENTENCES,
    STATUS_WORDS,
    UNSET,
    TrialEdit,
    changed_settings,
    edits_of,
    place_and_word,
    short_names,
)
from viewer.core.workspace.privacy import without_folders
from viewer.core.workspace.target import SweepCase


class TrialCommand(Enum):
    COMPARE_BEST = auto()


def trial_name(trials: TrialSweep, row: int) -> str:
    return _("Base") if row == trials.base else _("Trial {number}").format(number=trials.number[row])


def search_status(trials: TrialSweep) -> str:
    """The base is not counted. An export says nothing of its search."""
    count, progress = int(np.count_nonzero(trials.by_case.number)), trials.progress
    if progress.is_running and progress.most_trials is not None:
        message = _("Search running: {count:,} of at most {most:,} trials")
    elif progress.is_running:
        message = ngettext("Search running: {count:,} trial so far", "Search running: {count:,} trials so far", count)
    elif trials.file.name == TRIALS_FILE:
        message = ngettext("Search ended after {count:,} trial", "Search ended after {count:,} trials", count)
    else:
        message = ngettext("{count:,} trial", "{count:,} trials", count)
    return message.format(count=count, most=progress.most_trials)


def trials_answer(trials: TrialSweep, ranking: Ranking) -> SweepAnswer:
    status = (bold if trials.progress.is_running else faint)(search_status(trials))
    if (best := trials.best) is None:
        why = (
            _("The base has not run yet.")
            if not len(trials)
            else _("No run counted: {cause}").format(cause=_failure(trials, 0))
        )
        return SweepAnswer(Headline(_("Nothing measured"), why=join(why, status, separator="\n")))
    base = trials.base if trials.base is not None and trials.is_measured[trials.base] else None
    caption = _("best so far") if trials.progress.is_running else _("best time")
    caption = _("{caption}, simulated").format(caption=caption) if trials.is_simulated else caption
    best_us = float(trials.duration_us[best])
    headline = Headline(
        microseconds(best_us), caption, why=join(_gain(trials, ranking, best, base), status, separator="\n")
    )
    if base is None:
        return SweepAnswer(headline, (_card(trials, ranking, best, base),))
    times_us = (_("Best"), Hue.BUSY, best_us), (_("Base"), Hue.NEUTRAL, float(trials.duration_us[base]))
    return SweepAnswer(headline, (_card(trials, ranking, best, base),), times_us)


def trials_page(samples: TrialSweep) -> Page:
    """The answer, the ten fastest, and why the others failed."""
    trials = samples.by_case
    page = trials_answer(trials, ranking_as_one(trials)).page()
    if fastest := trials.fastest(TOP).tolist():
        page.heading(_("The fastest trials"))
        rows = ((trials.number[row], _time(trials, row), _changes(trials, row)) for row in fastest)
        page.grid((_("Trial"), _("Time"), _("Changes")), rows, numbers=(0, 1))
    if failed := np.flatnonzero(~trials.is_measured).tolist():
        page.heading(_("Trials that did not count"))
        page.grid(
            (_("Trial"), _("Cause")), ((trials.number[row], _failure(trials, row)) for row in failed), numbers=(0,)
        )
    return page


def trial_page(trials: TrialSweep, ranking: Ranking, row: int) -> Page:
    page, name = Page(), bold(trial_name(trials, row))
    if trials.is_measured[row]:
        page.paragraph(join(*filter(None, (name, _time(trials, row), _against_base(trials, row))), separator=" · "))
    else:
        page.paragraph(name, " · ", coloured(Hue.BAD, _(STATUS_WORDS[trials.status[row]])))
        page.paragraph(trials.cause[row] or faint(_("No cause was recorded.")))
    tie = _("Repeats cannot tell it from the best.") if ranking.is_tied[row] else None
    if remarks := [faint(text) for text in (_(ORIGIN_SENTENCES.get(trials.origin[row], "")), tie) if text]:
        page.sentences(*remarks)
    if trials.base in (row, None):
        values = {name: join(column[row]) for name, column in trials.settings.items() if column[row]}
    else:
        changes = changed_settings(trials, row)
        values = {name: join(faint(old or _(UNSET), " → "), bold(new)) for name, old, new in changes}
    for place, names in groupby(values, key=lambda name: place_and_word(name)[0]):
        page.heading(place or _("Environment"))
        page.values((place_and_word(name)[1], values[name]) for name in names)
    return page


def edits_to_paste(trials: TrialSweep, row: int) -> str:
    return "\n".join(f"# {_where(edit)}\n{edit.new}" for edit in edits_of(trials, row))


def _where(edit: TrialEdit) -> str:
    source, old = without_folders(edit.source), " ".join(edit.old.split())
    return (_("{source}, in place of {old}") if old else _("{source}, to add")).format(source=source, old=old)


def _gain(trials: TrialSweep, ranking: Ranking, best: int, base: int | None) -> RichText:
    if base is None:
        return sentence(
            _("**Trial {number}** is the fastest. There is no time of the base."), number=trials.number[best]
        )
    if (fastest := int(ranking.best[0])) == base:
        return bold(_("No trial is faster than the base."))
    if best == base:
        return sentence(_("Repeats **cannot tell trial {number} from the base**."), number=trials.number[fastest])
    return sentence(
        _("Trial {number} takes **{share} less time than the base**."),
        number=trials.number[best],
        share=whole_percent(1 - trials.duration_us[best] / trials.duration_us[base]),
    )


def _card(trials: TrialSweep, ranking: Ranking, best: int, base: int | None) -> Card:
    show = _("Show"), SweepCase(best)
    if best == base:
        so_far = (
            _("Nothing that was tried so far is faster.")
            if trials.progress.is_running
            else _("Nothing that was tried is faster.")
        )
        cause = so_far if ranking.best[0] == base else _("The best trial's gain is within the noise.")
        return Card(_("Keep your settings"), RichText(), join(cause), buttons=(show,))
    gain = RichText()
    if base is not None:
        saving_us = trials.duration_us[base] - trials.duration_us[best]
        saves = _("Saves {time} ({share})").format(
            time=microseconds(saving_us), share=whole_percent(saving_us / trials.duration_us[base])
        )
        gain = join(
            coloured(Hue.GOOD, bold(saves)),
            " ",
            faint(_("on the simulator") if trials.is_simulated else _("against the base")),
        )
    caution = (
        _("The simulator computes no values, so test the result for correctness.")
        if trials.is_simulated
        else _("The search compares no values, so test the result for correctness.")
    )
    can_compare = base is not None and trials.capture[base] and trials.capture[best]
    buttons = (show, (_("Compare"), TrialCommand.COMPARE_BEST)) if can_compare else (show,)
    title = _("Make the edits of trial {number}").format(number=trials.number[best])
    simpler = (
        _("Repeats cannot tell it from the fastest trial, and it changes less.") if best != ranking.best[0] else ""
    )
    return Card(
        title, gain, join(*filter(None, (simpler, caution)), separator=" "), edits_to_paste(trials, best), buttons
    )


def _time(trials: TrialSweep, row: int) -> str:
    time = microseconds(trials.duration_us[row])
    if trials.repeats is None or trials.repeats.count[row] < 2:
        return time
    message = _("{time} (median of {count}, spread {spread})")
    return message.format(time=time, count=trials.repeats.count[row], spread=units.percent(trials.spread[row]))


def _against_base(trials: TrialSweep, row: int) -> RichText:
    if trials.base in (None, row) or not trials.is_measured[trials.base]:
        return RichText()
    if not (change := trials.duration_us[row] / trials.duration_us[trials.base] - 1):
        return faint(_("as the base"))
    if change < 0:
        return coloured(Hue.GOOD, _("{share} less than the base").format(share=units.percent(-change)))
    return faint(_("{share} more than the base").format(share=units.percent(change)))


def _changes(trials: TrialSweep, row: int) -> str:
    if row == trials.base:
        return _("the base")
    titles = short_names(trials.settings)
    return "  ".join(f"{titles[name]}={new}" for name, _old, new in changed_settings(trials, row))


def _failure(trials: TrialSweep, row: int) -> str:
    return without_folders(trials.cause[row]) or _(STATUS_WORDS[trials.status[row]])
