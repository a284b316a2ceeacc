"""`npuscope tune`."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from viewer.cli.pages import print_result
from viewer.cli.terminal import printable
from viewer.core.autotune.state import SearchState
from viewer.core.autotune.telling import progress_line
from viewer.core.autotune.trial import Trial
from viewer.core.autotune.tuning import TuneLimits, TuneListener
from viewer.core.commands.tune import run_tune
from viewer.core.messages import _, ngettext

_INTERRUPTED = 130


class _ProgressLines(TuneListener):
    def __init__(self, most_trials: int) -> None:
        self._most_trials = most_trials

    def starting(self, state: SearchState) -> None:
        count = len(state.trials) - 1
        resuming = ngettext("Resuming after {count} trial", "Resuming after {count} trials", count).format(count=count)
        self._print(resuming if state.trials else _("Running the command with nothing changed"))

    def has_run(self, state: SearchState, trial: Trial) -> None:
        self._print(progress_line(state, trial, self._most_trials))

    def _print(self, line: str) -> None:
        with suppress(OSError):  # a search goes on without its terminal
            print(printable(line), file=sys.stderr, flush=True)


def run(arguments: Namespace) -> int:
    limits = TuneLimits(arguments.trials, arguments.timeout, arguments.seed)
    with _interrupted_by_signals():
        result = run_tune(
            arguments.words,
            arguments.output,
            arguments.variables,
            arguments.capture,
            limits,
            arguments.environment,
            _ProgressLines(limits.trials),
        )
    print_result(result, arguments.json)
    return 0 if result.is_complete else _INTERRUPTED


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Being told to stop is like Ctrl+C. Under `nohup`, a hang-up is still ignored."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [number for number in numbers if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
