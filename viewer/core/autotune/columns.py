"""The rows of `trials.csv`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from viewer.core.autotune.pasting import edits_of, literal
from viewer.core.autotune.ranking import best_of
from viewer.core.autotune.trial import Setting, SettingKind, Trial, Value
from viewer.core.export.writer import inert
from viewer.core.model.trials import TRIAL_FIELDS
from viewer.core.names import below_shared_folder


def trial_rows(settings: Sequence[Setting], trials: Sequence[Trial], folder: Path) -> Iterator[list[object]]:
    """The header, and a row for each run."""
    labels = labels_of_settings(settings)
    yield [*TRIAL_FIELDS, *(labels[setting] + side for setting in settings for side in _cells(setting, setting.given))]
    best = best_of(trials) if trials else None
    for trial in trials:
        cells: list[object] = []
        for setting in settings:
            in_effect = {} if setting in trial.driven else _cells(setting, trial.choice.get(setting, setting.given))
            cells += map(in_effect.get, _cells(setting, setting.given))
        edits = [edit.as_json() for edit in edits_of(trial.changes, settings)]
        for attempt in trial.attempts:
            yield [
                trial.number,
                attempt.status.value,
                attempt.time_ns,
                inert(attempt.cause),
                trial.origin.value,
                None if attempt.is_simulated is None else json.dumps(attempt.is_simulated),
                attempt.capture and attempt.capture.relative_to(folder).as_posix(),
                json.dumps(edits, ensure_ascii=False) if edits else None,
                "true" if trial is best else None,
                *cells,
            ]


def labels_of_settings(settings: Sequence[Setting]) -> dict[Setting, str]:
    """A short name for each, such as `kernel.py:24`. No two are the same."""
    files = list(dict.fromkeys(setting.file for setting in settings if setting.file))
    short = dict(zip(files, below_shared_folder([Path(file) for file in files]) if files else (), strict=True))
    labels, uses = {}, Counter[str]()
    for setting in settings:
        if setting.kind is SettingKind.VARIABLE:
            label = f"${setting.name}" if setting.name in TRIAL_FIELDS else setting.name
        else:
            place = setting.kernel if setting.is_in_decorator else f"{short[setting.file]}:{setting.line}"
            label = f"{place} {setting.name}".rstrip()
        uses[label] += 1
        labels[setting] = label if uses[label] == 1 else f"{label} ({uses[label]})"
    return labels


def _cells(setting: Setting, value: Value) -> dict[str, object]:
    """By what each column adds to the setting's label."""
    sides: Any = value
    if setting.kind is SettingKind.VECTOR_TILE:
        return {f" side{axis}": side for axis, side in enumerate(sides)}
    if setting.kind is SettingKind.CUBE_TILE:
        return {
            f" {axis}{level}": side
            for axis, levels in zip("mkn", sides, strict=True)
            for level, side in zip(("", "_l1", "_l1b"), levels, strict=False)
        }
    return {"": None if value is None else literal(setting, value)}
