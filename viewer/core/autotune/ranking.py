"""Which trial is best, and which runs it takes to be sure."""

from collections.abc import Sequence
from statistics import quantiles

from viewer.core.autotune.trial import Choice, Setting, Trial

RUNS_OF_A_LEADER, RUNS_TO_SEE_NOISE = 5, 3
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
    """The trial to recommend. It is the base unless another is clearly faster."""
    runs = len(ranked(trials)[0].attempts)
    best = _simplest([trial for trial in trials if trial.number == 0 or len(trial.attempts) >= runs])
    return best if is_clearly_faster(best, trials[0]) else trials[0]


def _simplest(trials: Sequence[Trial]) -> Trial:
    """The fastest, or else one with only some of its changes that seems no slower."""
    fastest, noise_ns = ranked(trials)[0], 2 * (max(trials[0].times_ns) - min(trials[0].times_ns))

    def is_as_good(trial: Trial) -> bool:
        if min(len(trial.times_ns), len(fastest.times_ns)) > 1:
            return not is_clearly_faster(fastest, trial)
        return (trial.time_ns or 0) <= (fastest.time_ns or 0) + noise_ns  # only the base's runs show the noise yet

    simpler = (trial for trial in ranked(trials) if trial.changes.items() <= fastest.changes.items())
    return min(filter(is_as_good, simpler), key=lambda trial: len(trial.changes))


def untried_undos(trials: Sequence[Trial]) -> list[Choice]:
    """The best trial less each of its changes in turn. Options come first, as they most often do nothing.

    A change that was undone in vain before some other was dropped is not undone again.
    """
    changes, tried = _simplest(trials).changes, [trial.changes for trial in trials]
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

    So does a trial that comes to lead as the others' luck runs out, and one that may be as good with fewer changes.
    """
    others = [trial for trial in ranked(trials) if trial.number]
    if not (others and is_noisy(trials)):
        return None
    repeated = [trial for trial in others if len(trial.attempts) > 1]
    joining = [trial for trial in others if len(trial.attempts) == 1][: max(0, _LEADERS - len(repeated))]
    leaders = (trials[0], *repeated, *joining, others[0], _simplest(trials))
    if all(len(trial.times_ns) > 1 and len(set(trial.times_ns)) == 1 for trial in leaders):
        return None  # there is no noise after all
    due = [trial for trial in leaders if len(trial.attempts) < RUNS_OF_A_LEADER]
    return min(due, key=lambda trial: len(trial.attempts), default=None)
