"""Makes a plan of each rank's files, in a profiler folder of any level and layout, or around one file."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.communication import RankRecord
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.names import natural_key
from viewer.core.readers.chrome.stream import looks_like_trace
from viewer.core.readers.files import head, usual_name
from viewer.core.readers.grouping import rank_in_words
from viewer.core.readers.msprof.chips import stated_chips
from viewer.core.readers.msprof.file_kinds import (
    WITH_TASKS,
    FileKind,
    RivalExportsError,
    export_around,
    is_raw_folder,
    iteration_of,
    kind_by_content,
    kind_by_name,
    newest_export,
    rank_in_name,
)
from viewer.core.readers.msprof.marker_files import MARKER_FILES
from viewer.core.readers.msprof.memory import MEMORY_FILES
from viewer.core.readers.msprof.peeking import ExpectedRank, expected_numbers, stated_level, stated_rank
from viewer.core.readers.msprof.run import RankFiles, part_name, read_rank
from viewer.core.readers.msprof.summaries import METADATA, SUMMARY_FILES, read_summaries
from viewer.core.readers.msprof.text_tables import KERNEL_TABLE
from viewer.core.readers.plan import Contents, PartPlan, ReadOptions, SummaryPlan
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader
from viewer.core.readers.walking import entries_in, neighbours
from viewer.core.storage.paths import glob, is_dir, real

_PROFILER_OUTPUTS = ("ASCEND_PROFILER_OUTPUT", "mindstudio_profiler_output")
_OUTPUT_FOLDERS = (*_PROFILER_OUTPUTS, "timeline", "summary")
_USUAL_SUFFIX = re.compile(r"(?<=.)\.(csv|json|db)(\.gz)?$")
_DEVICE_FOLDER = re.compile(r"device_(\d{1,4})")
_PROFILERS_OWN_FOLDER = re.compile(rf"{'|'.join(_OUTPUT_FOLDERS)}|device_\d+|host")
_OTHER_DATA_FOLDERS = {"data", "sqlite", "host", "FRAMEWORK", "logs", "log"}
_SUMMARIES = (FileKind.SUMMARY, FileKind.RANK_INFO)

_Kinds = dict[Path, FileKind]


def _role_by_name(entry: Entry) -> FileKind | None:
    if entry.is_folder:
        return FileKind.RAW if is_raw_folder(entry) else None
    kind = kind_by_name(usual_name(entry.name))
    if kind is None or kind in WITH_TASKS or kind is FileKind.RANK_INFO:
        return kind
    if _PROFILERS_OWN_FOLDER.fullmatch(entry.folder.name) or entry.name == "profiler_metadata.json":
        return kind
    # Elsewhere, anybody's trace may have so plain a name.
    return kind if kind is FileKind.SUMMARY and not looks_like_trace(entry.head) else None


def _folder_meant(path: Path) -> Path | None:
    """A profile's summary stands for the profile."""
    if kind_by_name(path.name) not in _SUMMARIES:
        return None
    parent = real(path.parent)
    return _rank_folder(parent) if parent.name in _OUTPUT_FOLDERS or _rank_infos_on_disk(parent) else None


def _plan_around(file: Entry) -> PartPlan | None:
    """That file with its other slices; and the kernel table too, if it is a timeline."""
    path, named_kind = file.path, kind_by_name(file.name)
    kind = kind_by_content(file) or named_kind
    if kind not in WITH_TASKS:
        return None
    folder = _rank_folder(real(file.folder))
    notes = NoteLog()
    beside = [other.path for near in (file.folder, folder / "summary") for other in neighbours(near, notes)]
    files = dict.fromkeys(export_around(path, [other for other in beside if other.parent == path.parent]), kind)
    if kind in (FileKind.TRACE, FileKind.TASK_TIME) and named_kind in WITH_TASKS:
        for table in (other for other in beside if kind_by_name(other.name) is FileKind.TABLE):
            if rank_in_name(table) == rank_in_name(path) and iteration_of(path) in ("", iteration_of(table)):
                files[table] = FileKind.TABLE
    rank_infos = _rank_infos_on_disk(folder)
    return _plan(path, _rank_files(folder, files, rank_infos, notes), rank_infos, notes)


def _plans_in(claimed: ClaimedFiles[FileKind]) -> list[PartPlan]:
    by_rank_folder = _files_by_rank_folder(claimed)
    for folder in _folders_without_tasks(claimed, by_rank_folder, _SUMMARIES):
        claimed.notes.add(NoteKind.SKIPPED, folder, N_("this folder has no kernel table, timeline or database to show"))
    for profile in dict.fromkeys(map(_profile_of, _folders_without_tasks(claimed, by_rank_folder, [FileKind.RAW]))):
        if profile and profile not in by_rank_folder and not any(profile in other.parents for other in by_rank_folder):
            claimed.notes.add(NoteKind.SKIPPED, profile, _how_to_export(profile))
    return [
        replace(plan, is_stray=True) if _is_among_logs(plan, claimed.root) else plan
        for folder, files in by_rank_folder.items()
        for plan in _plans_of_folder(folder, files, _rank_infos(folder, claimed), _files_of_rank(folder, claimed))
    ]


def summarised_ranks(claimed: ClaimedFiles[FileKind], with_tasks: Sequence[PartPlan]) -> list[PartPlan]:
    """Plans for the ranks that left only summaries."""
    taken, plans = {plan.folder for plan in with_tasks}, []
    for folder in dict.fromkeys(map(_rank_folder, claimed.roles)):
        if not taken.isdisjoint([folder, *folder.parents]):
            continue
        number, beside = stated_rank((), _rank_infos(folder, claimed)), _files_of_rank(folder, claimed)
        number = rank_in_words(folder.name) if number is None else number
        name = folder.name if number is None else part_name(number, None)
        if (summaries := _summary_plan(name, number, beside)) and any(
            usual_name(file.name) != METADATA for file in summaries.files
        ):
            plans.append(PartPlan(name, folder, (), partial(_refuse, folder), rank=number, summaries=summaries))
    return plans


def _files_of_rank(folder: Path, claimed: ClaimedFiles[FileKind]) -> list[Path]:
    homes = (folder, *(folder / name for name in _OUTPUT_FOLDERS))
    return [home / name for home in homes for name in _without_spare_copies(claimed.roles.get(home, {}))]


def _without_spare_copies(names: Collection[str]) -> list[str]:
    """Of names that differ only as copies do: the original, or else the last copy."""
    copies = sorted((name for name in names if usual_name(name) != name), key=natural_key)
    last_copies = {usual_name(name): name for name in copies if usual_name(name) not in names}
    return [name for name in names if name not in copies or name in last_copies.values()]


def _summary_plan(name: str, number: int | None, beside: Sequence[Path]) -> SummaryPlan | None:
    files = tuple(file for file in beside if usual_name(file.name) in SUMMARY_FILES)
    absent = set(SUMMARY_FILES) - {usual_name(file.name) for file in files}
    others = [file for file in beside if file not in files]
    misnamed = {file: usual for usual in sorted(absent) for file in others if _is_named_like(file, Path(usual))}
    return SummaryPlan(files, partial(_read_summaries, name, number, files, misnamed)) if files else None


def _is_named_like(file: Path, usual: Path) -> bool:
    return file.name.startswith(usual.stem) and usual.suffix in file.suffixes


def _read_summaries(
    name: str, number: int | None, files: Sequence[Path], misnamed: Mapping[Path, str], notes: NoteLog
) -> RankRecord:
    for file, usual in misnamed.items():
        what = Message("it was not read; if it is this rank's {name}, name it so", name=usual)
        notes.add(NoteKind.SKIPPED, file, what)
    return read_summaries(name, number, files, notes)


def _refuse(folder: Path, _options: ReadOptions, _notes: NoteLog) -> Contents:
    raise InputError(folder, N_("it holds no step times, collectives, kernel table, timeline or profiler database"))


def _is_among_logs(plan: PartPlan, root: Path) -> bool:
    """Only its content says that it is a profile, and it lies where other tables and databases do."""
    is_renamed = all(kind_by_name(file.name) not in WITH_TASKS for file in plan.files)
    return is_renamed and not _OTHER_DATA_FOLDERS.isdisjoint(plan.folder.parts[len(root.parts) :])


def _files_by_rank_folder(claimed: ClaimedFiles[FileKind]) -> dict[Path, _Kinds]:
    by_folder: dict[Path, _Kinds] = {}
    made_by_profiler = set()
    for folder, kinds in claimed.roles.items():
        if with_tasks := {folder / name: kind for name, kind in kinds.items() if kind in WITH_TASKS}:
            rank_folder = _rank_folder(folder)
            by_folder.setdefault(rank_folder, {}).update(with_tasks)
            has_database = any(kind_by_name(name) is FileKind.DATABASE for name in kinds)
            if rank_folder is not folder or has_database or FileKind.RANK_INFO in kinds.values():
                made_by_profiler.add(rank_folder)
    for inner in reversed(list(by_folder)):  # PyTorch keeps msprof's own export of the same rank
        if not _rank_infos(inner, claimed):
            outers = (up for up in inner.parents if up in made_by_profiler and up in by_folder)
            if outer := next(outers, None):
                by_folder[outer] |= by_folder.pop(inner)
    return by_folder


def _folders_without_tasks(
    claimed: ClaimedFiles[FileKind], with_tasks: Mapping[Path, _Kinds], wanted: Sequence[FileKind]
) -> list[Path]:
    """Rank folders that hold files of the wanted kinds, and are in no rank that can be read."""
    holders = {_rank_folder(at) for at, kinds in claimed.roles.items() if any(k in wanted for k in kinds.values())}
    holders -= {claimed.root, *with_tasks}
    return sorted(folder for folder in holders if not any(up in with_tasks for up in folder.parents))


def _plans_of_folder(folder: Path, files: _Kinds, rank_infos: list[Path], beside: Sequence[Path]) -> list[PartPlan]:
    """People gather the files of several ranks in one folder. Nothing then says whose the files `beside` are."""
    by_rank: dict[int | None, _Kinds] = {}
    for file, kind in files.items():
        by_rank.setdefault(rank_in_name(file), {})[file] = kind
    if len(by_rank.keys() - {None}) <= 1:
        return _plans_of_rank(folder, files, rank_infos, beside)
    info_of_rank = {rank_in_name(info): [info] for info in rank_infos}
    return [
        replace(plan, path=plan.files[0])
        for rank, of_rank in by_rank.items()
        for plan in _plans_of_rank(folder, of_rank, rank_infos if rank is None else info_of_rank.get(rank, []))
    ]


def _plans_of_rank(folder: Path, files: _Kinds, rank_infos: list[Path], beside: Sequence[Path] = ()) -> list[PartPlan]:
    """One plan, unless files of one kind compete: then those that share a stem are a rank or a run of their own."""
    notes = NoteLog()
    try:
        rank = _rank_files(folder, _preferred(files, notes), rank_infos, notes)
    except RivalExportsError:
        by_stem: dict[Path, _Kinds] = {}
        for file, kind in files.items():
            by_stem.setdefault(file.parent / _USUAL_SUFFIX.sub("", file.name), {})[file] = kind
        return [_rival_plan(folder, pieces, rank_infos) for pieces in by_stem.values()]
    memory_tables, marker_files = _newest_of_each_kind(MEMORY_FILES, beside), _newest_of_each_kind(MARKER_FILES, beside)
    plan = _plan(folder, replace(rank, memory_tables=memory_tables, marker_files=marker_files), rank_infos, notes)
    return [replace(plan, summaries=_summary_plan(plan.name, plan.rank, beside))]


def _newest_of_each_kind(names: re.Pattern[str], beside: Sequence[Path]) -> tuple[Path, ...]:
    """The pieces of the newest exports. The pattern's group is the kind."""
    by_kind: dict[str, list[Path]] = {}
    for file in beside:
        if match := names.fullmatch(usual_name(file.name)):
            by_kind.setdefault(match[1], []).append(file)
    return tuple(piece for paths in by_kind.values() for piece in export_around(max(paths), paths))


def _rival_plan(folder: Path, files: _Kinds, rank_infos: list[Path]) -> PartPlan:
    first, notes = next(iter(files)), NoteLog()
    rank = _rank_files(folder, files, rank_infos, notes)
    if (number := rank_in_words(first.name)) is not None:
        return _plan(first, replace(rank, number=number), rank_infos, notes)
    return replace(_plan(first, rank, rank_infos, notes), has_rival=True)


def _preferred(files: _Kinds, notes: NoteLog) -> _Kinds:
    """Of each kind, the files nearest the top. One with the usual name wins over a renamed neighbour."""
    preferred: _Kinds = {}
    for kind in WITH_TASKS:
        of_kind = [file for file in files if files[file] is kind]
        if len(of_kind) > 1:
            named_in = {file.parent: file for file in of_kind if kind_by_name(file.name)}
            for file in [file for file in of_kind if file.parent in named_in and not kind_by_name(file.name)]:
                notes.add(NoteKind.SKIPPED, file, _why_passed_over(file, kind, named_in[file.parent]))
                of_kind.remove(file)
            nearest = min((file.parent for file in of_kind), key=lambda parent: len(parent.parts))
            of_kind = [file for file in of_kind if file.parent == nearest]
        preferred |= dict.fromkeys(of_kind, kind)
    return preferred


def _why_passed_over(file: Path, kind: FileKind, usual: Path) -> str:
    """Other tables share a few columns with a kernel table, and are no second one."""
    if kind is FileKind.TABLE and not KERNEL_TABLE.matches(head(file)):
        return N_("it was not read, as it is no kernel table and has none of the profiler's names")
    return Message("{file}, which has the usual name, was read instead", file=usual.name)


def _rank_files(folder: Path, files: _Kinds, rank_infos: list[Path], notes: NoteLog) -> RankFiles:
    tables, traces, databases, task_times = (
        newest_export([file for file, its_kind in files.items() if its_kind is kind], notes) for kind in WITH_TASKS
    )
    number = stated_rank((*tables, *traces, *databases), rank_infos)
    device = _DEVICE_FOLDER.fullmatch(folder.name)
    return RankFiles(number, int(device[1]) if device else None, tables, traces, databases, task_times)


def _plan(path: Path, rank: RankFiles, rank_infos: list[Path], notes: NoteLog) -> PartPlan:
    known = ExpectedRank(rank.number, None, is_certain=True)
    number, device, is_certain = expected_numbers(rank) if rank.number is None else known
    return PartPlan(
        name=part_name(number, device),
        path=path,
        files=(*rank.files, *rank_infos),
        read=partial(_read, path, rank, rank_infos),
        notes=notes.notes,
        rank=number,
        device=device if number is None else None,
        is_name_known=is_certain,
        metadata_files=tuple(rank_infos),
        side_files=rank.marker_files,
    )


def _read(path: Path, rank: RankFiles, rank_infos: list[Path], _: ReadOptions, notes: NoteLog) -> Contents:
    chips = stated_chips(_rank_folder(rank.files[0].parent), notes)
    return read_rank(path, replace(rank, profiler_level=stated_level(rank_infos), chips=chips), notes)


def _rank_folder(folder: Path) -> Path:
    return folder.parent if folder.name in _OUTPUT_FOLDERS else folder


def _rank_infos(folder: Path, claimed: ClaimedFiles[FileKind]) -> list[Path]:
    if claimed.root.name in _OUTPUT_FOLDERS and folder == claimed.root.parent:  # the scan began below it
        return _rank_infos_on_disk(folder)
    return [folder / name for name, kind in claimed.roles.get(folder, {}).items() if kind is FileKind.RANK_INFO]


def _rank_infos_on_disk(folder: Path) -> list[Path]:
    return glob(folder, "profiler_info*.json")


def _profile_of(raw_folder: Path) -> Path | None:
    """The `PROF_*` folder around a device's or the host's raw data."""
    return raw_folder.parent if raw_folder.name == "host" or _DEVICE_FOLDER.fullmatch(raw_folder.name) else None


def _how_to_export(profile: Path) -> str:
    return Message("it holds only unparsed raw data; export it with: msprof --export=on --output={path}", path=profile)


def is_profilers_own_folder(folder: Path) -> bool:
    """Whether only a profiler gives a folder that name."""
    is_of_a_device = folder.name in _OUTPUT_FOLDERS and _DEVICE_FOLDER.fullmatch(folder.parent.name)
    return folder.name in _PROFILER_OUTPUTS or bool(is_of_a_device)


def is_export_folder(folder: Path, claimed: ClaimedFiles[FileKind]) -> bool:
    """Whether a profiler wrote its results there."""
    return folder.name in _OUTPUT_FOLDERS and any(kind in WITH_TASKS for kind in claimed.roles.get(folder, {}).values())


def explain_absence(claimed: ClaimedFiles[FileKind]) -> str | None:
    """Why a folder that has a profiler's files has no plan."""
    for folder, kinds in claimed.roles.items():
        if FileKind.RAW in kinds.values() and (profile := _profile_of(folder)):
            return _how_to_export(profile)
    for folder, kinds in claimed.roles.items():
        is_summarised = FileKind.SUMMARY in kinds.values() and folder.name in _OUTPUT_FOLDERS
        if is_summarised or FileKind.RANK_INFO in kinds.values():
            return N_("this profile holds only summaries: no kernel table, timeline or profiler database")
    return None


def _holds_results(name: str) -> bool:
    return kind_by_name(usual_name(name)) in (FileKind.SUMMARY, FileKind.OTHER_OUTPUT)


def _is_empty_rank_folder(path: Path) -> bool:
    """One that holds anything gets a note by its files."""
    return path.name.endswith(("_ascend_pt", "_ascend_ms")) and is_dir(path) and not entries_in(path, NoteLog())


READER = Reader(
    N_("Ascend profile"),
    _plan_around,
    _role_by_name,
    kind_by_content,
    _plans_in,
    _folder_meant,
    always_holds_evidence=_is_empty_rank_folder,
    holds_results=_holds_results,
    summarised_in=summarised_ranks,
)
