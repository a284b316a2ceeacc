"""The one look at a path that says what it holds: runs, their ranks, sweeps, and files that nothing reads."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from viewer.core.errors import InputError, all_causes
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.readers import any_chrome, excerpt, health_report
from viewer.core.readers.archives import is_about_an_archive, is_archive, packed_in, why_not_opened
from viewer.core.readers.files import explain_refusal, head
from viewer.core.readers.grouping import group_into_runs, with_summarised_ranks
from viewer.core.readers.leftovers import (
    note_archives,
    note_lost_evidence,
    note_lost_traces,
    notes_on_unread_files,
    packed_ranks,
)
from viewer.core.readers.msprof import locating as msprof
from viewer.core.readers.msprof_op import locating as msprof_op
from viewer.core.readers.pass_dumps import locating as pass_dumps
from viewer.core.readers.plan import PartPlan, RunPlan
from viewer.core.readers.pypto import locating as pypto
from viewer.core.readers.pypto3 import locating as pypto3
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader
from viewer.core.readers.sweeps.recognising import SweepFileKind, sweep_kind, trials_file_of
from viewer.core.readers.walking import walk
from viewer.core.storage.archives.kinds import is_named_as_archive
from viewer.core.storage.mounts import notes_below
from viewer.core.storage.paths import exists, is_dir, is_file, members_in, real, status
from viewer.core.storage.ssh.address import address_in

READERS: tuple[Reader[Any], ...] = (
    excerpt.READER,
    health_report.READER,
    pypto3.READER,
    pypto.READER,
    msprof_op.READER,
    msprof.READER,
    any_chrome.READER,
    pass_dumps.READER,
)
"""The first to claim a file gets it."""
_COMPILERS = (pypto3.READER.producer, pypto.READER.producer)
_UNKNOWN_FILE = N_("it is not a PyPTO run, an msprof or PyTorch profile, a Chrome trace or a tuner sweep")
_UNKNOWN_FOLDER = N_(
    "nothing in this folder is a PyPTO run, an msprof or PyTorch profile, a Chrome trace or a tuner sweep"
)
_DEEPEST_SWEEP = 2
"""Sweeps are joined into one, so those further down, as in a folder of old results, are left alone."""
_MOST_ARCHIVES_NAMED, _MOST_NESTED_ARCHIVES = 3, 2
_NEVER_DATA = (
    ".py", ".pyc", ".c", ".cc", ".cpp", ".cce", ".h", ".hpp", ".o", ".so", ".sh", ".md", ".html", ".png", ".jpg",
    ".svg", ".npy", ".pt", ".pth", ".safetensors", ".onnx", ".om",
)  # fmt: skip
"""Below the top level, files that end so are not opened. A workspace may hold tens of thousands."""


@dataclass(frozen=True)
class Inventory:
    """What a scan found at a path: a run, a sweep or, if those were asked for, summaries."""

    path: Path
    """As it was asked for."""
    root: Path
    """The file or folder that was looked at, resolved."""
    runs: tuple[RunPlan, ...] = ()
    sweep_files: tuple[Path, ...] = ()
    unread: tuple[Path, ...] = ()
    """Files that nothing reads."""
    summarised: tuple[RunPlan, ...] = ()
    """Jobs of which no rank has tasks."""
    trials_file: Path | None = None
    """The sweep file that will be read, if that holds a search's trials."""


def scan(path: Path, *, summaries_will_do: bool = False) -> Inventory:
    """Looks at names, and at the start of files whose names say nothing. Raises `InputError` if it finds nothing."""
    if (address := address_in(path)) and address.name == "/":
        raise InputError(path, N_("name a folder or a file on that machine, as in host:~/profiles"))
    try:
        if not exists(path):
            raise InputError(path, N_("there is no such file or folder"))
        if not (is_dir(path) or is_file(path)):
            raise InputError(path, N_("it is not a regular file; save its contents to one first"))
        meant = packed_in(path) if is_file(path) and _is_meant_as_archive(path) else path
        if trials := trials_file_of(meant):  # its captures are many, and each opens from its row
            return Inventory(path, real(meant), sweep_files=(trials,), trials_file=trials)
        meant = next(filter(None, (reader.folder_meant(meant) for reader in READERS)), meant)
        if is_dir(meant) or _is_meant_as_archive(meant):
            return _scan_folder(path, real(meant), summaries_will_do)
        return _scan_file(path, meant)
    except OSError as error:
        raise InputError.unreadable(path, error) from error


def _is_meant_as_archive(file: Path) -> bool:
    return is_archive(file) or (is_named_as_archive(file.name) and not (head(file) or why_not_opened(file)))


def _scan_folder(asked_for: Path, root: Path, summaries_will_do: bool) -> Inventory:
    """A folder may hold any number of unrelated archives, so it is first scanned without them."""
    found = _FolderScan(asked_for, root, {})
    for _ in range(_MOST_NESTED_ARCHIVES):
        if archives := found.archives_to_enter():
            found = _FolderScan(asked_for, root, found.archives | {file: _refusal_of(file) for file in archives})
    return found.inventory(summaries_will_do)


def _refusal_of(archive: Path) -> str:
    try:
        members_in(archive)
    except InputError as error:
        return error.cause
    return ""


def _scan_file(asked_for: Path, file: Path) -> Inventory:
    if advice := why_not_opened(file):
        raise InputError(file, advice)
    entry = Entry.at(file)
    if kind := sweep_kind(entry.head):
        trials = file if kind is SweepFileKind.TRIALS else None
        return Inventory(asked_for, real(file), sweep_files=(file,), trials_file=trials)
    for reader in READERS:
        if plan := reader.plan_around(entry):
            run = RunPlan(reader.producer, real(file), (plan,), tuple(notes_below(real(file))))
            return Inventory(asked_for, real(file), tuple(pass_dumps.with_dump_folders([run], _COMPILERS)))
    raise explain_refusal(file, _UNKNOWN_FILE)


def _passed_over(reader: Reader[Any], claimed: ClaimedFiles[Any], runs: list[RunPlan]) -> list[Path]:
    """Files that the reader knows, and in which users may expect something, but that it does not read."""
    planned = {file for run in runs for file in run.files}
    known = (folder / name for folder, roles in claimed.roles.items() for name in roles if reader.holds_results(name))
    return [file for file in known if file not in planned]


class _FolderScan:
    def __init__(self, asked_for: Path, root: Path, archives: dict[Path, str]) -> None:
        self._asked_for, self._root = asked_for, root
        self.archives = archives
        """Those to enter, each with the reason why it cannot be, if there is one."""
        self._notes = NoteLog()
        self._claimed: dict[Reader[Any], ClaimedFiles[Any]] = {
            reader: ClaimedFiles(root, self._notes) for reader in READERS
        }
        self._sweep_files: list[Path] = []
        self._trial_files: list[Path] = []
        self._unread: list[Path] = []
        self._folders: list[Path] = []
        self._has_links = False
        self._renamed: list[Path] = []
        """Those that a reader claimed by their content."""
        self._runs = self._find_runs()

    def archives_to_enter(self) -> list[Path]:
        """Those that stand where a rank would. Where nothing else was found, all."""
        is_empty = not (self._runs or self._sweep_files or self._trial_files)
        files = self._unread if is_empty else packed_ranks(self._unread, self._runs)
        return [
            file for file in files if is_named_as_archive(file.name) and is_file(file) and file not in self.archives
        ]

    def _find_runs(self) -> list[RunPlan]:
        entered = {file for file, refusal in self.archives.items() if not refusal}
        for file in walk(self._root, self._enters, entered, self._notes):
            self._has_links |= file.is_link
            if not file.is_readable or not (self._claim_by_name(file) or self._claim_by_content(file)):
                self._unread.append(file.path)
        self._leave_out_partial_timelines()
        note_lost_traces(self._renamed, self._unread, self._notes)
        runs, passed_over = [], []
        for reader, claimed in self._claimed.items():
            plans = self._each_once(reader.plans_in(claimed))
            note_lost_evidence(reader, plans, self._folders + self._unread, self._notes)
            found = group_into_runs(reader.producer, plans)
            found = with_summarised_ranks(reader.producer, found, self._each_once(reader.summarised_in(claimed, plans)))
            runs += found
            passed_over += _passed_over(reader, claimed, found)
        self._unread += passed_over
        return pass_dumps.with_dump_folders(runs, _COMPILERS)

    def inventory(self, summaries_will_do: bool) -> Inventory:
        note_archives(self._unread, self._runs, self.archives, self._notes)
        for note in notes_below(self._root):
            self._notes.add(note.kind, Path(note.path), note.what, note.count)
        runs, summarised = [run for run in self._runs if run.parts], [run for run in self._runs if not run.parts]
        for path in self._trial_files if runs else ():
            self._notes.add(NoteKind.SKIPPED, path, N_("a search's trials were not read; open them by themselves"))
        trial_files = [] if runs else sorted(self._trial_files, key=lambda file: status(file).mtime_ns)
        sweep_files = (*trial_files, *self._sweep_files)  # the last says which are read
        if not (runs or sweep_files or (summarised and summaries_will_do)):
            cause = msprof.explain_absence(self._claimed[msprof.READER]) or _UNKNOWN_FOLDER
            raise InputError(self._asked_for, all_causes(cause, *self._unseen()))
        if len(runs) == 1:
            runs = [replace(runs[0], path=self._root)]
        unread, trials = tuple(self._unread), trial_files[-1] if trial_files and not self._sweep_files else None
        noted_runs, noted_jobs = self._with_notes(runs), self._with_notes(summarised)
        return Inventory(self._asked_for, self._root, noted_runs, sweep_files, unread, noted_jobs, trials)

    def _enters(self, folder: Entry) -> bool:
        self._has_links |= folder.is_link
        if trials := trials_file_of(folder.path):
            self._trial_files.append(trials)
            return False
        self._folders.append(folder.path)
        return not self._claim_by_name(folder)

    def _each_once(self, plans: list[PartPlan]) -> list[PartPlan]:
        """What a link such as `latest` leads to counts once, and under its own name."""
        if not self._has_links:
            return plans
        linked_first = sorted(plans, key=lambda plan: plan.path == real(plan.path))
        kept = set(
            {frozenset(real(file) for file in plan.files or [plan.path]): plan for plan in linked_first}.values()
        )
        return [plan for plan in plans if plan in kept]

    def _claim_by_name(self, entry: Entry) -> bool:
        return any(self._claim(reader, entry, reader.role_by_name(entry)) for reader in READERS)

    def _claim_by_content(self, file: Entry) -> bool:
        if file.folder != self._root and file.name.endswith(_NEVER_DATA):
            return False
        if (kind := sweep_kind(file.head)) is SweepFileKind.TRIALS:
            self._trial_files.append(file.path)
            return True
        if kind:
            is_near = len(file.folder.parts) - len(self._root.parts) <= _DEEPEST_SWEEP
            (self._sweep_files if is_near else self._unread).append(file.path)
            return True
        if is_claimed := any(self._claim(reader, file, reader.role_by_content(file)) for reader in READERS):
            self._renamed.append(file.path)
        return is_claimed

    def _claim(self, reader: Reader[Any], entry: Entry, role: object) -> bool:
        if role is not None:
            self._claimed[reader].roles.setdefault(entry.folder, {})[entry.name] = role
        return role is not None

    def _leave_out_partial_timelines(self) -> None:
        """Older profilers write each layer of their timeline again as a trace of its own. Those are no runs."""
        traces, profiles = self._claimed[any_chrome.READER].roles, self._claimed[msprof.READER]
        for folder in [folder for folder in traces if msprof.is_export_folder(folder, profiles)]:
            names = list(traces.pop(folder))
            what = N_("a further trace among a profile's own files was not read; open it by itself to see it")
            self._notes.add(NoteKind.SKIPPED, folder / names[0], what, len(names))

    def _unseen(self) -> list[Message]:
        notes = self._notes.notes
        losses = [note.message for note in notes if note.kind is not NoteKind.SKIPPED]
        archives = [note.message for note in notes if is_about_an_archive(note.what)]
        return list(dict.fromkeys(losses[:1] + archives[:_MOST_ARCHIVES_NAMED]))

    def _with_notes(self, runs: list[RunPlan]) -> tuple[RunPlan, ...]:
        """A note goes to the runs that it lies in, or else to all."""
        notes: dict[RunPlan, list[Note]] = {run: [] for run in runs}
        for note in self._notes.notes:
            for run in [run for run in runs if Path(note.path).is_relative_to(run.path)] or runs:
                notes[run].append(note)
        noted = [replace(run, notes=tuple(its_notes)) for run, its_notes in notes.items()]
        return tuple(replace(run, notes=run.notes + notes_on_unread_files(run, self._unread)) for run in noted)
