"""What a search's trials varied, and how each differs from the base."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import msgspec
import numpy as np

from viewer.core.messages import N_, Message, Term
from viewer.core.model.arrays import Floats
from viewer.core.model.columns import Text
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.model.trials import TrialOrigin, TrialStatus
from viewer.core.tuner.parameters import Parameter, varying

UNSET = Message("unset")
STATUS_WORDS = {
    TrialStatus.FAILED.value: N_("failed"),
    TrialStatus.TIMEOUT.value: N_("timed out"),
    TrialStatus.NO_CAPTURE.value: N_("no capture"),
    TrialStatus.REJECTED.value: N_("rejected"),
}
"""For a trial that does not count."""
ORIGIN_WORDS = {
    TrialOrigin.BASE.value: Term("base", "a trial's origin"),
    TrialOrigin.ADVICE.value: Term("advice", "a trial's origin"),
    TrialOrigin.SEARCH.value: Term("search", "a trial's origin"),
    TrialOrigin.UNDO.value: Term("undo", "a trial's origin"),
}
ORIGIN_SENTENCES = {
    TrialOrigin.BASE.value: N_("The command with nothing changed."),
    TrialOrigin.ADVICE.value: N_("Its values come from the advice."),
    TrialOrigin.UNDO.value: N_("An earlier best with one change undone, to learn whether that change matters."),
}


class ChangedSetting(NamedTuple):
    name: str
    old: str
    new: str


class TrialEdit(msgspec.Struct, frozen=True):
    source: str
    old: str
    new: str


def place_and_word(name: str) -> tuple[str, str]:
    """`kernel.py:24 m` is `m` at `kernel.py:24`. A variable has no place, and a count such as `(2)` is no word."""
    match = re.fullmatch(r"(.*?) ?(\S*(?: \(\d+\))?)", name, re.DOTALL)
    return (match[1], match[2]) if match else ("", name)


def short_names(names: Collection[str]) -> dict[str, str]:
    """`kernel.py:24 m` is `m` if no other parameter is, and otherwise `m:24` if no other is that."""
    pieces = {name: place_and_word(name) for name in names}
    last_words = {name: word for name, (_place, word) in pieces.items()}
    with_lines = {name: word + "".join(place.rpartition(":")[1:]) for name, (place, word) in pieces.items()}
    uses = Counter(last_words.values()) + Counter(with_lines[name] for name in names if ":" in name)
    return {
        name: next((short for short in (last_words[name], with_lines[name]) if uses[short] == 1), name)
        for name in names
    }


def trial_parameters(trials: TrialSweep) -> list[Parameter]:
    """The parameters that vary. One that only restates another is left out."""
    titles = short_names(trials.settings)
    return varying((titles[name], _values(trials, column)) for name, column in trials.settings.items())


def telling_order(trials: TrialSweep, parameters: list[Parameter]) -> list[int]:
    """The parameters' places: first those that the best trial changed, and among them those with most values."""
    ends = [*trials.fastest(1).tolist(), *([] if trials.base is None else [trials.base])]
    keys = [(-len(set(parameter.place[ends])), -len(parameter.values)) for parameter in parameters]
    return sorted(range(len(parameters)), key=keys.__getitem__)


def changed_settings(trials: TrialSweep, row: int) -> list[ChangedSetting]:
    """Against the base. Without one, every parameter that is set."""
    base, columns = trials.base, trials.settings.items()
    settings = (ChangedSetting(name, "" if base is None else cells[base], cells[row]) for name, cells in columns)
    return [setting for setting in settings if setting.new not in (setting.old, "")]


def edits_of(trials: TrialSweep, row: int) -> list[TrialEdit]:
    """Those that the search wrote down, or else the changed parameters themselves."""
    try:
        return msgspec.json.decode(trials.edits[row], type=list[TrialEdit])
    except msgspec.DecodeError:
        return [TrialEdit(*setting) for setting in changed_settings(trials, row)]


def best_so_far_us(trials: TrialSweep) -> Floats:
    """After each trial. NaN until one counts."""
    best_us: Floats = np.fmin.accumulate(trials.duration_us)
    return best_us


def _values(trials: TrialSweep, column: Text) -> Text:
    """A search unsets nothing. So where the base has a value, an empty cell means that the script chose its own."""
    return column if trials.base is not None and column[trials.base] else column.map(lambda cell: cell or UNSET)
