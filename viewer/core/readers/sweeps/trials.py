"""The `trials.csv` of `npuscope tune`, and whether its search is still running."""

import re
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.trial_sweep import SearchProgress, TrialSweep
from viewer.core.model.trials import RUNNING_EXPIRES_S, RUNNING_FILE, TRIALS_FILE, TrialStatus
from viewer.core.readers.sweeps.recognising import TRIALS
from viewer.core.readers.tables import read_table
from viewer.core.storage import paths

_GUARD_AGAINST_FORMULAS = re.compile(r"^'(?=[-=+@])")


def read_trials(path: Path, notes: NoteLog) -> TrialSweep:
    path = paths.real(path)
    progress = search_progress(path)  # first, so that a trial that ends while the file is read is not missed
    table = read_table(path, TRIALS, notes)
    (number,) = table.require_integers("trial")
    status, time_ns = table.text("status").map(str.casefold), table.integers("time_ns")
    is_ok = status.equals(TrialStatus.OK.value)
    table.note(is_ok & (time_ns <= 0), N_("a trial that has no time was read as failed"), NoteKind.REPAIRED)
    known = [status.value for status in TrialStatus]
    table.note(~status.equals(*known), N_("a trial of an unknown status was read as failed"), NoteKind.REPAIRED)
    names = [name for name in table.header.names if name in table and name not in TRIALS.columns]
    for name in {name for name in names if names.count(name) > 1}:
        what = Message("{count} columns are named {name}, and only one was read", count=names.count(name), name=name)
        notes.add(NoteKind.SKIPPED, path, what)

    def text(field: str) -> Text:
        return table.text(field).map(lambda cell: _GUARD_AGAINST_FORMULAS.sub("", cell))

    return TrialSweep(
        file=path,
        number=number,
        time_ns=np.where(is_ok & (time_ns > 0), time_ns, NONE),
        status=status.replaced(~status.equals(*known) | (is_ok & (time_ns <= 0)), TrialStatus.FAILED.value),
        cause=text("cause"),
        origin=table.text("origin").map(str.casefold),
        simulated=table.text("simulated").map(str.casefold),  # a spreadsheet writes TRUE
        capture=text("capture"),
        edits=text("edits"),
        settings={name: text(name) for name in names},
        is_chosen=table.text("best").map(str.casefold).equals("true"),
        progress=progress,
        notes=notes.notes,
    )


def search_progress(path: Path) -> SearchProgress:
    """It takes two looks at the folder, so it may be asked often. An export beside the search's own file is at rest.

    So is a search in an archive or on a server, which only Reload looks at again.
    """
    try:
        written = paths.status(path)
    except OSError as error:
        raise InputError.unreadable(path, error) from error
    stamp, marker = (written.mtime_ns, written.size), path.with_name(RUNNING_FILE)
    with suppress(OSError):
        if path.name == TRIALS_FILE and marker.is_file() and time.time() - marker.stat().st_mtime < RUNNING_EXPIRES_S:
            with marker.open("rb") as file:
                most = file.read(12).strip()
            return SearchProgress(stamp, is_running=True, most_trials=int(most) if most.isdigit() else None)
    return SearchProgress(stamp)
