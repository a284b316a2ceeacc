"""A search's progress and result, in words and as JSON."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from viewer.core import units
from viewer.core.autotune.columns import labels_of_settings
from viewer.core.autotune.judging import captures_in
from viewer.core.autotune.pasting import edits_of, literal, shares_its_line
from viewer.core.autotune.ranking import RUNS_OF_A_LEADER, best_of, is_noisy, next_to_repeat, ranked, untried_undos
from viewer.core.autotune.state import SearchState
from viewer.core.autotune.trial import Trial
from viewer.core.autotune.tuning import why_no_pypto_settings
from viewer.core.errors import as_message
from viewer.core.messages import Message, _, ngettext
from viewer.core.model.edits import edits_text
from viewer.core.model.trials import BASE_FOLDER, BEST_FOLDER
from viewer.core.pages.page import Card, Headline, Page
from viewer.core.pages.text import join

_MOST_CAUSES = 3


def progress_line(state: SearchState, trial: Trial, most_trials: int) -> str:
    """Such as `trial 3/40: 12.5 µs, best 9.8 µs (kernel.py:17 = [16, 512])`."""
    attempt, run = trial.attempts[-1], len(trial.attempts)
    name = _("trial {number}/{count}").format(number=trial.number, count=most_trials) if trial.number else _("base")
    if run > 1:
        name = _("{trial}, run {run}/{count}").format(trial=name, run=run, count=RUNS_OF_A_LEADER)
    outcome = _(attempt.cause) if attempt.time_ns is None else units.duration(attempt.time_ns)
    if not trial.number or run > 1:
        return f"{name}: {outcome}"
    best = units.duration(ranked(state.trials)[0].time_ns or 0)
    changes = "; ".join(f"{label} = {value}" for label, value in _changes(state, trial).items())
    return _("{trial}: {outcome}, best {best} ({changes})").format(
        trial=name, outcome=outcome, best=best, changes=changes or _("no change took effect")
    )


def _changes(state: SearchState, trial: Trial) -> dict[str, str]:
    labels = labels_of_settings(state.settings)
    return {labels[setting]: literal(setting, value) for setting, value in trial.changes.items()}


def search_document(state: SearchState, folder: Path, is_complete: bool) -> dict[str, Any]:
    base, best = state.trials[0], best_of(state.trials)
    return {
        "base_ns": base.time_ns,
        "best_ns": best.time_ns,
        "best_trial": best.number,
        "base_range_ns": [min(base.times_ns), max(base.times_ns)],
        "best_range_ns": [min(best.times_ns), max(best.times_ns)],
        "simulated": not is_noisy(state.trials),
        "complete": is_complete,
        "edits": [edit.as_json() for edit in edits_of(best.changes, state.settings)],
        "notes": list(_notes(state, is_complete)),
        "folder": str(folder),
        "trials": [
            {
                "trial": trial.number,
                "status": trial.status.value,
                "time_ns": trial.time_ns,
                "times_ns": trial.times_ns,
                "cause": trial.cause or None,
                "origin": trial.origin.value,
                "changes": _changes(state, trial),
            }
            for trial in state.trials[1:]
        ],
    }


def search_page(state: SearchState, folder: Path, is_complete: bool) -> Page:
    base, best = state.trials[0], best_of(state.trials)
    base_ns, best_ns, count = base.time_ns or 0, best.time_ns or 0, len(state.trials) - 1
    timing = _("measured") if is_noisy(state.trials) else _("simulated")
    caption = ngettext("{timing}, {count} trial", "{timing}, {count} trials", count).format(timing=timing, count=count)
    if best is base:
        figure = _("Nothing was faster than the base, at {time}").format(time=units.duration(base_ns))
    else:
        figure = _("{base} → {best}, {ratio:.2f}× as fast").format(
            base=units.duration(base_ns), best=units.duration(best_ns), ratio=base_ns / best_ns
        )
    page = Page([Headline(figure, caption)])
    if len(base.attempts) > 1:
        leaders = [trial for trial in ranked(state.trials) if len(trial.attempts) > 1 and trial is not base]
        header = ("", _("Runs"), _("Median"), _("Fastest"), _("Slowest"))
        page.grid(header, map(_spread_row, (base, *leaders)), range(1, len(header)))
    if best is not base:
        title = _("The edits of trial {number}").format(number=best.number)
        page.blocks.append(Card(title, join(), join(), edits_text(edits_of(best.changes, state.settings))))
    if causes := Counter(trial.cause for trial in state.trials if trial.time_ns is None and trial.cause):
        failed = causes.total()
        heading = ngettext("{count} trial did not count", "{count} trials did not count", failed)
        page.heading(heading.format(count=failed))
        page.values((f"{times}×", _(cause)) for cause, times in causes.most_common(_MOST_CAUSES))
    page.heading(_("Notes"))
    for note in _notes(state, is_complete):
        page.paragraph(_(note))
    page.heading(_("To see more"))
    page.paragraph("  ", shlex.join(["npuscope", str(folder)]))
    page.paragraph("  ", shlex.join(["npuscope", "compare", str(folder / BASE_FOLDER), str(folder / BEST_FOLDER)]))
    return page


def _spread_row(trial: Trial) -> list[str]:
    name = _("trial {number}").format(number=trial.number) if trial.number else _("base")
    times_ns = (trial.time_ns or 0, min(trial.times_ns), max(trial.times_ns))
    return [name, str(len(trial.times_ns)), *map(units.duration, times_ns)]


def _notes(state: SearchState, is_complete: bool) -> Iterator[str]:
    """All that a reader must know before trusting the result."""
    trials = state.trials
    base, best, fastest = trials[0], best_of(trials), ranked(trials)[0]
    if not is_complete:
        yield Message("The search was interrupted. The same command resumes it.")
    if not is_noisy(trials):
        yield Message(
            "The times are simulated, and the simulator computes no values. Test the result for correctness, and time "
            "it on a device."
        )
    elif best is base and fastest is not base:
        yield Message("Trial {number} had a lower median, but within the noise.", number=fastest.number)
    elif best is not base and next_to_repeat(trials):
        yield Message("The base and the best trial are not yet repeated, so the gain may be noise.")
    if is_noisy(trials) and best is not base:
        yield Message("npuscope compares no output values, so test the result for correctness if the command does not.")
    if unchecked := best.attempts[0].unchecked:
        yield Message("`check` found no error, but could not check everything. {reason}", reason=as_message(unchecked))
    if untried_undos(trials):
        yield Message("Some edits may not matter, as there were too few trials to undo each. Give more --trials.")
    for source in {f"{each.file}:{each.line}": None for each in best.changes if shares_its_line(each, state.settings)}:
        yield Message(
            "{source} is called with several values. An edit is only for the calls with its old one.", source=source
        )
    if base.capture and base.capture.is_dir() and (count := len(captures_in(base.capture))) > 1:
        yield Message("The command leaves {count} captures, and their times are added up.", count=count)
    runs_python = any(Path(word).name.startswith("python") or word.endswith(".py") for word in state.request.command)
    if not state.hook_has_loaded and (runs_python or state.capture_place is None):
        yield Message("No tile or option was tried: {reason}.", reason=as_message(why_no_pypto_settings(state)))
