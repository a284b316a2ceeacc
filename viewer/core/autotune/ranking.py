"""Which trial is best, and which runs it takes to be sure."""

from collections.abc import Sequence
from statistics import quantiles

from viewer.core.autotune.trial import Choice, Setting, Trial

RUNS_OF_A_LEADER = 5
_LEADERS = 3
_SPREADS_APART = 3


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    """Those that count, fastest first. Of equals, the one with fewer changes comes first."""
    counted = (trial for trial in trials if trial.time_ns is not None)
    return sorted(counted, key=lambda trial: (trial.time_ns, len(trial.changes), trial.number))


def is_noisy(trials: Sequence[Trial]) -> bool:
    return not trials[0].attempts[0].is_simulated


def is_clearly_faster(trial: Trial, other: Trial) -> bool:
    """Whether all its runs beat all of the other's or, as one run may be disturbed, their medians are far apart."""
    if max(trial.times_ns) < min(other.times_ns):
        return True
    gain_ns = (other.time_ns or 0) - (trial.time_ns or 0)
    return gain_ns > _SPREADS_APART * (_interquartile_ns(trial) + _interquartile_ns(other))


def _interquartile_ns(trial: Trial) -> float:
    if len(trial.times_ns) < 2:
        return 0
    lower, _median, upper = quantiles(trial.times_ns, method="inclusive")
    return upper - lower


def best_of(trials: Sequence[Trial]) -> Trial:
    """The fastest, or else one with only some of its changes that is not clearly slower. That may be the base."""
    fastest = ranked(trials)[0]
    as_good = [
        trial
        for trial in ranked(trials)
        if trial.changes.items() <= fastest.changes.items()
        and (trial.number == 0 or len(trial.attempts) >= len(fastest.attempts))
        and not is_clearly_faster(fastest, trial)
    ]
    best = min(as_good, key=lambda trial: len(trial.changes))
    return best if is_clearly_faster(best, trials[0]) else trials[0]


def untried_undos(trials: Sequence[Trial]) -> list[Choice]:
    """The best trial less each of its changes in turn. Options come first, as they most often do nothing.

    A change that was undone in vain before some other was dropped is not undone again.
    """
    changes, tried = best_of(trials).changes, [trial.changes for trial in trials]
    forerunners = [choice for choice in tried if choice.items() >= changes.items()]
    return [
        _without(changes, setting)
        for setting in sorted(changes, key=lambda setting: setting.is_tile)
        if not any(_without(choice, setting) in tried for choice in forerunners)
    ]


def _without(choice: Choice, undone: Setting) -> Choice:
    return {setting: value for setting, value in choice.items() if setting != undone}


def next_to_repeat(trials: Sequence[Trial]) -> Trial | None:
    """The base and the leaders take turns, so that a drift in the device's speed favours none.

    A trial that comes to lead only because the others' first runs were lucky is repeated too.
    """
    others = [trial for trial in ranked(trials) if trial.number]
    if not (others and is_noisy(trials)):
        return None
    repeated = [trial for trial in others if len(trial.attempts) > 1]
    joining = [trial for trial in others if len(trial.attempts) == 1][: max(0, _LEADERS - len(repeated))]
    leaders = (trials[0], *repeated, *joining, others[0])
    if all(len(trial.times_ns) > 1 and len(set(trial.times_ns)) == 1 for trial in leaders):
        return None  # there is no noise after all
    due = [trial for trial in leaders if len(trial.attempts) < RUNS_OF_A_LEADER]
    return min(due, key=lambda trial: len(trial.attempts), default=None)
