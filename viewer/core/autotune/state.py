"""All that a search has learnt, as it is kept in its folder."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from viewer.core.autotune.hooking import setting_from_json, value_from_json
from viewer.core.autotune.trial import Attempt, BaseRun, Setting, SettingKind, Trial
from viewer.core.model.trials import TrialOrigin, TrialStatus

FORMAT = "npuscope search 1"


@dataclass(frozen=True)
class TuneRequest:
    """What makes two searches the same one."""

    command: list[str]
    working_folder: str
    variables: dict[str, list[str]]
    capture: str | None
    """Where the user said that the command writes it."""


@dataclass
class SearchState:
    request: TuneRequest
    settings: list[Setting] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    """Empty until the base has counted."""
    pypto_version: str | None = None
    hook_has_loaded: bool = False
    base_seconds: float = 0
    capture_place: str | None = None
    """Where the base wrote its capture. None for the folder that it was given in TILE_FWK_OUTPUT_DIR."""
    sources: dict[str, str | None] = field(default_factory=dict)
    """The digest of each of the command's scripts and modules."""
    environment: str = ""
    """One digest of the whole environment, which itself may hold secrets."""

    @property
    def base_run(self) -> BaseRun:
        variables = (setting for setting in self.settings if setting.kind is SettingKind.VARIABLE)
        values = {setting: tuple(self.request.variables[setting.name]) for setting in variables}
        return BaseRun(tuple(self.settings), values, self.pypto_version or "")

    def changed_source(self) -> str | None:
        return next((file for file, digest in digests_of(self.sources).items() if digest != self.sources[file]), None)

    def as_json(self, folder: Path) -> dict[str, Any]:
        """A trial names settings by their places, and captures from `folder`, so that the folder can be moved."""
        place = self.settings.index
        trials = [
            {
                "origin": trial.origin.value,
                "choice": [[place(setting), value] for setting, value in trial.choice.items()],
                "driven": sorted(map(place, trial.driven)),
                "attempts": [_attempt_as_json(attempt, folder) for attempt in trial.attempts],
            }
            for trial in self.trials
        ]
        settings = [asdict(setting) | {"kind": setting.kind.value} for setting in self.settings]
        return {"format": FORMAT, **asdict(replace(self, trials=[])), "settings": settings, "trials": trials}

    @staticmethod
    def from_json(fields: dict[str, Any], folder: Path) -> SearchState:
        if fields.pop("format") != FORMAT:
            raise ValueError(FORMAT)
        settings = [setting_from_json(setting) for setting in fields["settings"]]
        trials = [
            Trial(
                number,
                {settings[place]: value_from_json(value) for place, value in trial["choice"]},
                TrialOrigin(trial["origin"]),
                tuple(_attempt_from_json(attempt, folder) for attempt in trial["attempts"]),
                frozenset(settings[place] for place in trial["driven"]),
            )
            for number, trial in enumerate(fields["trials"])
        ]
        request = TuneRequest(**fields["request"])
        return replace(SearchState(**fields), request=request, settings=settings, trials=trials)


def _attempt_as_json(attempt: Attempt, folder: Path) -> dict[str, Any]:
    capture = attempt.capture and str(attempt.capture.relative_to(folder))
    return vars(attempt) | {"status": attempt.status.value, "capture": capture}


def _attempt_from_json(fields: dict[str, Any], folder: Path) -> Attempt:
    capture = fields["capture"] and folder / fields["capture"]
    return replace(Attempt(**fields), status=TrialStatus(fields["status"]), capture=capture)


def digests_of(files: Iterable[str]) -> dict[str, str | None]:
    """None for a file that cannot be read."""
    digests: dict[str, str | None] = dict.fromkeys(files)
    for file in digests:
        with suppress(OSError):
            digests[file] = hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return digests


def digest_of_environment(environment: Mapping[str, str]) -> str:
    """Without what a shell changes as it goes."""
    entries = (f"{name}={value}" for name, value in environment.items() if name not in ("_", "OLDPWD", "SHLVL"))
    return hashlib.sha256(os.fsencode("\0".join(sorted(entries)))).hexdigest()
