"""The search from start to end: the base, the trials, and the repeats."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from time import time

from viewer.core.autotune.attempting import CAPTURE_FOLDER, OUTPUT_FILE, CommandRun, run_once
from viewer.core.autotune.folder import SearchFolder
from viewer.core.autotune.judging import Judge
from viewer.core.autotune.ranking import RUNS_TO_SEE_NOISE, best_of, is_noisy, next_to_repeat, untried_undos
from viewer.core.autotune.search import Search
from viewer.core.autotune.state import SearchState, TuneRequest, digest_of_environment, digests_of
from viewer.core.autotune.trial import Attempt, Choice, Proposal, Setting, SettingKind, Trial
from viewer.core.errors import InputError, NpuscopeError, all_causes, as_message
from viewer.core.messages import N_, Message
from viewer.core.model.trials import TrialOrigin, TrialStatus

_TRIALS_PER_UNDO = 8
_LEAST_TIMEOUT_S, _TIMEOUT_OVER_BASE = 60, 5
_SAME_BASE_WITHIN = 0.25
"""How far a device's time may stray before the command is taken to do other work."""
_LARGEST_SCRIPT_BYTES = 64 << 20
_CANNOT_RESUME = N_("name another folder, or delete this one to start again")


@dataclass(frozen=True)
class TuneLimits:
    trials: int
    """Not counting the base, or repeats."""
    timeout_s: float | None
    seed: int


class TuneListener:
    """Hears of a search's progress. This one ignores it."""

    def starting(self, state: SearchState) -> None:
        """`state` has trials if the search is resumed."""

    def has_run(self, state: SearchState, trial: Trial) -> None:
        """The trial's last attempt has just ended."""


def tune(
    request: TuneRequest,
    output: Path,
    limits: TuneLimits,
    environment: Mapping[str, str],
    listener: TuneListener,
    strategy: type[Search] = Search,
) -> tuple[SearchState, bool]:
    """The search's state, and whether it ran to its end. Ctrl+C ends it early, once there is a base."""
    folder = SearchFolder(output)
    with folder.claimed() as earlier:
        state = earlier if earlier and earlier.settings else SearchState(request)  # or it never began
        if reason := _why_not_resumed(state, request):
            raise InputError(output, all_causes(reason, _CANNOT_RESUME))
        folder.save(state)
        with folder.marked_as_running(limits.trials):
            try:
                listener.starting(state)
                _Tuning(state, folder, limits, environment, listener.has_run).run(strategy)
            except KeyboardInterrupt:
                if not state.trials:
                    raise
                folder.save(state)  # it may have been cut short
                return state, False
    return state, True


def _why_not_resumed(state: SearchState, request: TuneRequest) -> str:
    earlier = state.request
    if earlier.command != request.command:
        return Message("it holds a search of another command ({command})", command=shlex.join(earlier.command))
    if earlier.working_folder != request.working_folder:
        return Message("its search was run from {folder}", folder=earlier.working_folder)
    if earlier != request:
        return Message("its search had other values for --set or --capture")
    if file := state.changed_source():
        return Message("{file} has changed since its search began", file=file)
    needed = (state.trials[0].attempts[0].capture, best_of(state.trials).capture) if state.trials else ()
    if lost := next((capture for capture in needed if capture and not capture.is_dir()), None):
        return Message("its capture {folder} is gone", folder=lost)
    return ""


class _Tuning:
    def __init__(
        self,
        state: SearchState,
        folder: SearchFolder,
        limits: TuneLimits,
        environment: Mapping[str, str],
        has_run: Callable[[SearchState, Trial], None],
    ) -> None:
        self._state, self._folder, self._limits = state, folder, limits
        self._environment, self._has_run = environment, has_run
        base_capture = state.trials[0].attempts[0].capture if state.trials else None
        self._judge = Judge(base_capture) if base_capture else None

    def run(self, strategy: type[Search]) -> None:
        state = self._state
        if not state.trials:
            self._run_base()
        elif state.environment != digest_of_environment(self._environment):
            self._confirm_base()
        if not state.settings:
            raise NpuscopeError(all_causes(N_("there is nothing to tune"), why_no_pypto_settings(state), _USE_SET))
        search = strategy(state.base_run, self._limits.seed)
        while proposal := self._next_proposal(search):
            is_undo = proposal.origin is TrialOrigin.UNDO
            while is_undo and is_noisy(state.trials) and len(state.trials[0].attempts) < RUNS_TO_SEE_NOISE:
                self._run_trial(state.trials[0])
            self._run_trial(Trial(len(state.trials), proposal.choice, proposal.origin, ()))
        while leader := next_to_repeat(state.trials):
            self._run_trial(leader)

    def _next_proposal(self, search: Search) -> Proposal | None:
        """The last few trials go to undoing the best one's changes, so that only those that matter are left."""
        trials = self._state.trials
        left, reserved = self._limits.trials + 1 - len(trials), self._limits.trials // _TRIALS_PER_UNDO
        if left <= 0:
            return None
        undos = [Proposal(choice, TrialOrigin.UNDO) for choice in untried_undos(trials)]
        is_time_to_undo = left <= min(reserved, len(undos))
        proposal = None if is_time_to_undo else search.propose(trials, max(1, left - reserved))
        return proposal or next(iter(undos), None)

    def _run_base(self) -> None:
        state, started = self._state, time()
        folder = self._folder.folder_for_run(0, 1)
        self._judge = Judge(folder / CAPTURE_FOLDER)
        run, attempt = self._counted_base(folder)
        state.settings = self._settings_of(run)
        state.pypto_version, state.hook_has_loaded = run.report.pypto_version, run.report.has_loaded
        state.base_seconds, state.capture_place = run.seconds, run.capture_place
        scripts = [word for word in state.request.command if _is_script(word)]
        files = [*scripts, *run.report.modules, *(setting.file for setting in state.settings)]
        state.sources = digests_of(str(Path(file).absolute()) for file in files if _was_written_before(file, started))
        state.environment = digest_of_environment(self._environment)
        self._record(Trial(0, {}, TrialOrigin.BASE, (attempt,)))

    def _confirm_base(self) -> None:
        """A variable may set the kernel's sizes, so in another environment the base must show that it is the same."""
        state, folder = self._state, self._folder.folder_for_run(0, 0)
        run, attempt = self._counted_base(folder)
        shutil.rmtree(folder)
        earlier_ns = state.trials[0].times_ns[0]
        tolerance_ns = _SAME_BASE_WITHIN * earlier_ns if is_noisy(state.trials) else 0
        is_as_fast = abs((attempt.time_ns or 0) - earlier_ns) <= tolerance_ns
        if not is_as_fast or set(self._settings_of(run)) != set(state.settings):
            reason = N_("the command now runs otherwise than its search's base did, as the environment has changed")
            raise InputError(self._folder.path, all_causes(reason, _CANNOT_RESUME))
        state.environment = digest_of_environment(self._environment)
        self._folder.save(state)

    def _counted_base(self, folder: Path) -> tuple[CommandRun, Attempt]:
        run, attempt = self._attempt({}, folder, self._limits.timeout_s)
        if attempt.status is not TrialStatus.OK:
            failure = Message("the command fails with nothing changed: {cause}", cause=as_message(attempt.cause))
            hints = [Message("its output is in {file}", file=folder / OUTPUT_FILE)]
            if attempt.status is TrialStatus.NO_CAPTURE and attempt.capture is None:
                hints.append(Message("say where it writes one with --capture"))
            raise NpuscopeError(all_causes(failure, *hints))
        return run, attempt

    def _settings_of(self, run: CommandRun) -> list[Setting]:
        names = self._state.request.variables
        variables = (Setting(SettingKind.VARIABLE, self._environment.get(name), name) for name in names)
        return [*run.report.tunable(), *variables]

    def _run_trial(self, trial: Trial) -> None:
        """Runs it for the first time, or once more."""
        state = self._state
        folder = self._folder.folder_for_run(trial.number, len(trial.attempts) + 1)
        usual_timeout_s = max(_LEAST_TIMEOUT_S, round(_TIMEOUT_OVER_BASE * state.base_seconds))
        run, attempt = self._attempt(trial.choice, folder, self._limits.timeout_s or usual_timeout_s)
        if file := state.changed_source():
            cause = N_("it changed during the search; undo that to resume, or name another folder")
            raise InputError(Path(file), cause)
        if run.failure is None:  # one that failed may not have reached every line
            trial = replace(trial, driven=frozenset(filter(run.report.lacks, state.settings)))
        self._record(replace(trial, attempts=(*trial.attempts, attempt)))

    def _attempt(self, choice: Choice, folder: Path, timeout_s: float | None) -> tuple[CommandRun, Attempt]:
        assert self._judge
        run = run_once(self._state, choice, self._environment, timeout_s, folder)
        return run, run.failure or self._judge.attempt(folder / CAPTURE_FOLDER)

    def _record(self, trial: Trial) -> None:
        self._state.trials[trial.number : trial.number + 1] = [trial]
        self._folder.save(self._state)
        self._has_run(self._state, trial)


_USE_SET = N_("name a variable that the command reads, with --set NAME=1,2,4")


def why_no_pypto_settings(state: SearchState) -> str:
    if not state.hook_has_loaded:
        return N_("npuscope's hook never loaded, as the command runs no Python that heeds the PYTHONPATH it is given")
    if state.pypto_version is None:
        return N_("the command does not import PyPTO")
    return N_("the command sets no tile and runs no kernel of PyPTO's")


def _is_script(word: str) -> bool:
    is_program = os.path.isfile(word) and (word.endswith((".py", ".sh")) or os.access(word, os.X_OK))  # noqa: PTH113
    return is_program and Path(word).stat().st_size <= _LARGEST_SCRIPT_BYTES


def _was_written_before(file: str, moment: float) -> bool:
    """A file that the command itself writes is no source."""
    try:
        return Path(file).is_file() and not moment <= Path(file).stat().st_mtime <= time()
    except OSError:
        return False
