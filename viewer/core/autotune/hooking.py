"""Gives a run its copy of the hook, and reads what the hook reported."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from viewer.core.autotune import hook
from viewer.core.autotune.trial import Choice, Setting, SettingKind, Value


@dataclass
class HookReport:
    """What all of a run's Python processes saw."""

    has_loaded: bool = False
    pypto_version: str | None = None
    """None unless PyPTO was imported."""
    settings: list[Setting] = field(default_factory=list)
    """With the values that the script gave, whatever was used instead."""
    modules: list[str] = field(default_factory=list)

    def tunable(self) -> list[Setting]:
        """The tiles, and then the options, less any that a decorator leaves unset and a call sets."""
        by_calls = {(setting.name, setting.kernel) for setting in self.settings if not setting.is_in_decorator}
        tunable: dict[str, Setting] = {}
        for setting in sorted(self.settings, key=lambda setting: not setting.is_tile):
            is_set_elsewhere = not by_calls.isdisjoint({(setting.name, setting.kernel), (setting.name, "")})
            if not (setting.is_in_decorator and setting.given is None and is_set_elsewhere):
                tunable.setdefault(_key(setting), setting)
        return list(tunable.values())

    def lacks(self, setting: Setting) -> bool:
        """Whether the script never gave this line that value, so that an override did nothing."""
        return setting.kind is not SettingKind.VARIABLE and _key(setting) not in map(_key, self.settings)


def install_hook(folder: Path, choice: Choice) -> None:
    folder.mkdir(parents=True)
    shutil.copyfile(hook.__file__, folder / "sitecustomize.py")
    overrides = {_key(setting): value for setting, value in choice.items() if setting.kind is not SettingKind.VARIABLE}
    (folder / hook.OVERRIDES_FILE).write_text(json.dumps(overrides), "utf-8")
    (folder / hook.REPORTS_FILE).touch()


def read_report(folder: Path) -> HookReport:
    report = HookReport()
    with suppress(FileNotFoundError), (folder / hook.REPORTS_FILE).open("rb") as lines:
        for line in lines:
            with suppress(ValueError):  # a process was killed as it wrote
                fields = json.loads(line)
                report.has_loaded = True
                report.pypto_version = fields.get("version", report.pypto_version)
                report.modules += fields.get("modules", ())
                if "setting" in fields:
                    report.settings.append(setting_from_json(fields["setting"]))
    return report


def setting_from_json(fields: dict[str, Any]) -> Setting:
    return replace(Setting(**fields), kind=SettingKind(fields["kind"]), given=value_from_json(fields["given"]))


def value_from_json(value: Any) -> Value:
    return cast(Value, tuple(map(value_from_json, value)) if isinstance(value, list) else value)


def _key(setting: Setting) -> str:
    return hook.key_of(setting.kind.value, setting.name, setting.file, setting.line, setting.given)
