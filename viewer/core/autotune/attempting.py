"""One run of the command with a choice of settings, from its environment to its kept capture."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from viewer.core.autotune.captures import Watch, keep_capture
from viewer.core.autotune.causes import cause_of_failure
from viewer.core.autotune.hooking import HookReport, install_hook, read_report
from viewer.core.autotune.running import run_command
from viewer.core.autotune.state import SearchState
from viewer.core.autotune.trial import Attempt, Choice, SettingKind
from viewer.core.messages import Message
from viewer.core.model.trials import TrialStatus

OUTPUT_FILE, CAPTURE_FOLDER = "output.log", "capture"


@dataclass(frozen=True)
class CommandRun:
    report: HookReport
    seconds: float
    failure: Attempt | None = None
    """None if the run's folder now holds a capture."""
    uses_given_folder: bool = False


def run_once(
    state: SearchState, choice: Choice, environment: Mapping[str, str], timeout_s: float | None, folder: Path
) -> CommandRun:
    """Leaves the command's output, PyPTO's log and the capture in `folder`."""
    scratch, logs = folder / ".scratch", folder / "log"
    hook, given = scratch / "hook", scratch / "output"
    variables = {setting.name: str(value) for setting, value in choice.items() if setting.kind is SettingKind.VARIABLE}
    environment = {**environment, **variables}
    environment |= {
        "PYTHONPATH": os.pathsep.join(filter(None, (str(hook), environment.get("PYTHONPATH")))),
        "ASCEND_PROCESS_LOG_PATH": str(logs),
    }
    if state.request.capture is None:
        environment["TILE_FWK_OUTPUT_DIR"] = str(given)
    try:
        install_hook(hook, choice)
        given.mkdir()
        watches = [Watch(place) for place in _places(state, given)]
        ended = run_command(state.request.command, environment, folder / OUTPUT_FILE, timeout_s)
        report = read_report(hook)
        if ended.timed_out:
            cause = Message("it was stopped after {seconds:g} s", seconds=timeout_s)
            return CommandRun(report, ended.seconds, Attempt(TrialStatus.TIMEOUT, cause=cause))
        if ended.status != 0:
            failure = Attempt(TrialStatus.FAILED, cause=cause_of_failure(ended, folder / OUTPUT_FILE, logs))
            return CommandRun(report, ended.seconds, failure)
        for place, watch in enumerate(watches):
            if keep_capture(watch, scratch / f"new-{place}", folder / CAPTURE_FOLDER):
                return CommandRun(report, ended.seconds, uses_given_folder=watch.root == given)
        cause = Message("it wrote no capture below {folder}", folder=watches[-1].root)
        if state.uses_given_folder:
            cause = Message("it wrote no capture")
        return CommandRun(report, ended.seconds, Attempt(TrialStatus.NO_CAPTURE, cause=cause))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _places(state: SearchState, given: Path) -> list[Path]:
    """Where to look for the capture, in order. Once the base has used the given folder, nowhere else counts."""
    if state.request.capture is not None:
        return [Path(state.request.capture)]
    return [given] if state.uses_given_folder else [given, Path(state.request.working_folder)]
