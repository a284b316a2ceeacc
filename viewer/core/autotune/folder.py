"""The folder that a search writes. `model/trials.py` has its layout."""

import csv
import io
import json
import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from viewer.core.autotune.columns import trial_rows
from viewer.core.autotune.ranking import best_of
from viewer.core.autotune.state import SearchState
from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.trials import BASE_FOLDER, BEST_FOLDER, RUNNING_EXPIRES_S, RUNNING_FILE, TRIALS_FILE

STATE_FILE = "search.json"
_LOCK_FILE, _PARTIAL = ".lock", ".partial"


class SearchFolder:
    """A folder that one search has to itself. Every file in it is replaced whole."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._named = path
        self._shown: dict[str, Path] = {}

    @contextmanager
    def claimed(self) -> Iterator[SearchState | None]:
        """Locks the folder, and gives the search that it holds. It refuses one that holds anything else."""
        import fcntl  # Windows has none

        if self.path.exists() and not self.path.is_dir():
            raise InputError(self._named, N_("it is not a folder"))
        self.path.mkdir(parents=True, exist_ok=True)
        self._read()
        with (self.path / _LOCK_FILE).open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(self._named, N_("another search is running in it")) from None
            yield self._read()

    def _read(self) -> SearchState | None:
        if {file.name for file in self.path.iterdir()} <= {_LOCK_FILE, _PARTIAL}:
            return None
        try:
            return SearchState.from_json(json.loads((self.path / STATE_FILE).read_bytes()), self.path)
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            cause = N_("it holds other files, and no search that can be resumed; name a new or empty folder")
            raise InputError(self._named, cause) from None

    @contextmanager
    def marked_as_running(self, most_trials: int) -> Iterator[None]:
        mark, has_ended = self.path / RUNNING_FILE, threading.Event()

        def keep_fresh() -> None:
            while not has_ended.wait(RUNNING_EXPIRES_S / 6):
                with suppress(OSError):
                    os.utime(mark)

        self._replace(RUNNING_FILE, f"{most_trials}\n")
        thread = threading.Thread(target=keep_fresh, daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()
            mark.unlink(missing_ok=True)

    def folder_for_run(self, trial: int, run: int) -> Path:
        """An empty one. What an interrupted run left there is dropped."""
        folder = self.path / "trials" / (f"{trial:03}" if run == 1 else f"{trial:03}-{run}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def save(self, state: SearchState) -> None:
        self._replace(STATE_FILE, json.dumps(state.as_json(self.path), indent=1))
        if state.trials:
            captures = [attempt.capture for trial in state.trials for attempt in trial.attempts if attempt.capture]
            self._show(BASE_FOLDER, state.trials[0].capture, captures)
            self._show(BEST_FOLDER, best_of(state.trials).capture, captures)
        table = io.StringIO()
        csv.writer(table, lineterminator="\n").writerows(trial_rows(state.settings, state.trials, self.path))
        self._replace(TRIALS_FILE, table.getvalue())

    def _replace(self, name: str, text: str) -> None:
        with (self.path / _PARTIAL).open("wb") as file:
            file.write(text.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        (self.path / _PARTIAL).replace(self.path / name)

    def _show(self, name: str, capture: Path | None, captures: Sequence[Path]) -> None:
        """Makes `base` or `best` a copy of a trial's capture. What the user has saved there stays."""
        if capture is None or self._shown.get(name) == capture or not capture.is_dir():
            return
        new, old = self.path / f".{name}.new", self.path / f".{name}.old"
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        shutil.copytree(capture, new, copy_function=_link_or_copy)
        shown = self.path / name
        for file in [file.relative_to(shown) for file in shown.rglob("*") if not file.is_dir()]:
            if not any((each / file).exists() for each in captures):
                (new / file).parent.mkdir(parents=True, exist_ok=True)
                _link_or_copy(shown / file, new / file)
        with suppress(FileNotFoundError):
            shown.rename(old)
        new.rename(shown)
        shutil.rmtree(old, ignore_errors=True)
        self._shown[name] = capture


def _link_or_copy(file: str | Path, copy: str | Path) -> None:
    try:
        os.link(file, copy)
    except OSError:
        shutil.copyfile(file, copy)
