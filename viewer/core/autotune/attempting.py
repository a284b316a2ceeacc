"""One run of the command with a choice of settings, from its environment to its kept capture."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from viewer.core.autotune.captures import Watch, keep_capture
from viewer.core.autotune.causes import cause_of_failure
from viewer.core.autotune.hooking import HookReport, install_hook, read_report
from viewer.core.autotune.running import run_command
from viewer.core.autotune.state import SearchState
from viewer.core.autotune.trial import Attempt, Choice, SettingKind
from viewer.core.messages import Message
from viewer.core.model.trials import TrialStatus

OUTPUT_FILE, CAPTURE_FOLDER = "output.log", "capture"
_MOST_FILES_OF_A_GUESS = 50_000


@dataclass(frozen=True)
class CommandRun:
    report: HookReport
    seconds: float
    failure: Attempt | None = None
    """None if the run's folder now holds a capture."""
    capture_place: str | None = None


def run_once(
    state: SearchState, choice: Choice, environment: Mapping[str, str], timeout_s: float | None, folder: Path
) -> CommandRun:
    """Leaves the command's output, PyPTO's log and the capture in `folder`."""
    # PyPTO puts paths into shell commands unquoted, and a colon would split PYTHONPATH.
    is_plain = re.fullmatch(r"[\w./+-]+", str(folder))
    with TemporaryDirectory(prefix="scratch-", dir=folder if is_plain else None, ignore_cleanup_errors=True) as name:
        hook, given, logs = Path(name, "hook"), Path(name, "output"), folder / "log"
        install_hook(hook, choice)
        given.mkdir()
        watches = _watches(state, given, environment)
        environment = _environment_for(choice, environment, hook) | {"ASCEND_PROCESS_LOG_PATH": str(logs)}
        if state.request.capture is None:
            environment["TILE_FWK_OUTPUT_DIR"] = str(given)
        ended = run_command(state.request.command, environment, folder / OUTPUT_FILE, timeout_s)
        run = partial(CommandRun, read_report(hook), ended.seconds)
        if ended.timed_out:
            cause = Message("it was stopped after {seconds:g} s", seconds=timeout_s)
            return run(Attempt(TrialStatus.TIMEOUT, cause=cause))
        if ended.status != 0:
            return run(Attempt(TrialStatus.FAILED, cause=cause_of_failure(ended, folder / OUTPUT_FILE, logs)))
        for number, watch in enumerate(watches):
            if keep_capture(watch, Path(name, f"new-{number}"), folder / CAPTURE_FOLDER):
                return run(capture_place=None if watch.path == given else str(watch.path))
    cause = Message("it wrote no capture")
    if place := state.request.capture or (state.capture_place if state.trials else state.request.working_folder):
        cause = Message("it wrote no capture below {folder}", folder=place)
    return run(Attempt(TrialStatus.NO_CAPTURE, cause=cause))


def _environment_for(choice: Choice, environment: Mapping[str, str], hook: Path) -> dict[str, str]:
    variables = {setting.name: str(value) for setting, value in choice.items() if setting.kind is SettingKind.VARIABLE}
    changed = {**environment, **variables}
    return changed | {"PYTHONPATH": os.pathsep.join(filter(None, (str(hook), changed.get("PYTHONPATH"))))}


def _watches(state: SearchState, given: Path, environment: Mapping[str, str]) -> list[Watch]:
    """Where to look for the capture, in order. After the base, only the place that it used."""
    request, working_folder = state.request, Path(state.request.working_folder)
    if state.trials or request.capture:
        return [Watch(Path(request.capture or state.capture_place or given))]
    named = [word.rpartition("=")[2] for word in request.command[1:]]  # as in `--output=/data/profiles`
    named += [str(Path(word).parent) for word in request.command if word.endswith((".py", ".sh"))]
    named.append(environment.get("ASCEND_WORK_PATH", ""))
    places = dict.fromkeys(Path(os.path.normpath(working_folder / word)) for word in named)
    guesses = (Watch(place, _MOST_FILES_OF_A_GUESS) for place in places if not place.is_relative_to(working_folder))
    return [Watch(given), Watch(working_folder), *guesses]
