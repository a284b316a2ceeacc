"""The layout of the folder that `npuscope tune` writes."""

from enum import Enum

TRIALS_FILE = "trials.csv"
"""A row for each run of the command, in UTF-8. It is replaced whole after each."""

TRIAL_FIELDS = ("trial", "status", "time_ns", "cause", "origin", "simulated", "capture", "edits", "best")
"""The first columns. Each further one is a parameter, with the value in effect, or empty where nothing set it.

Trial 0 is the base, and a repeat is a further row with the same number. `time_ns` is empty unless the status is `ok`.
`simulated` is `true`, `false`, or empty without a capture. `capture` is a folder relative to the file, or empty.
`edits` is a JSON list of what to change in the script to get that trial, each with its `source`, `old` and `new`.
`best` is `true` in the rows of the trial that the search chose, which need not be the fastest where times are noisy.
"""

BASE_FOLDER, BEST_FOLDER = "base", "best"

RUNNING_FILE = "running"
"""Exists while a search runs, and holds the most trials that it will make. It is touched every few seconds."""

RUNNING_EXPIRES_S = 30
"""A running file that is older was left by a search that was killed."""


class TrialStatus(Enum):
    OK = "ok"
    FAILED = "failed"
    """The command did not exit 0."""
    TIMEOUT = "timeout"
    NO_CAPTURE = "no capture"
    """It left nothing that can be read and timed."""
    REJECTED = "rejected"
    """`check` found an error in its capture."""


class TrialOrigin(Enum):
    """Where a trial's values came from."""

    BASE = "base"
    ADVICE = "advice"
    SEARCH = "search"
    UNDO = "undo"
    """The best trial less one change, to learn whether that change matters."""
