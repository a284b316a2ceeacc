"""Which files belong to one run of `msprof op`.

One kernel's files lie in the `OPPROF_*` folder itself. With several, each launch has `[device<N>/]<kernel>/<N>/`.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path

from viewer.core.messages import N_
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.names import natural_key
from viewer.core.readers.msprof_op.board import BLOCKS, KERNELS, LaunchFiles, read_board
from viewer.core.readers.msprof_op.container import FILE_NAME, is_of_simulator, looks_like_container
from viewer.core.readers.msprof_op.simulator import CORE, SimulationFiles, read_simulations
from viewer.core.readers.plan import PartPlan
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader
from viewer.core.storage.paths import glob, is_file

_SIMULATOR = "simulator"
_BLOCK_TABLES = "PipeUtilization|ArithmeticUtilization|L2Cache|Memory|MemoryL0|MemoryUB|ResourceConflictRatio"
_STAMP = re.compile(r"_(\d{14,20})\.csv$")


class FileRole(Enum):
    KERNELS = auto()
    BLOCKS = auto()
    TRACE = auto()
    SUMS = auto()
    """By instruction or by source line. The trace holds the same, and more."""
    VISUALIZED = auto()
    BY_PRODUCT = auto()


_NAMES = {
    FileRole.KERNELS: re.compile(r"OpBasicInfo(_\d+)?\.csv"),
    FileRole.BLOCKS: re.compile(rf"({_BLOCK_TABLES})(_\d+)?\.csv"),
    FileRole.SUMS: re.compile(r".*_(instr|code)_exe(_\d+)?\.csv"),
    FileRole.VISUALIZED: re.compile(re.escape(FILE_NAME)),
}


def _role_by_name(entry: Entry) -> FileRole | None:
    if entry.is_folder:
        is_dump = entry.name == "dump" and _root_of(entry.folder).name.startswith("OPPROF_")
        return FileRole.BY_PRODUCT if is_dump else None
    if entry.name == "trace.json" and (CORE.fullmatch(entry.folder.name) or entry.folder.name == _SIMULATOR):
        return FileRole.TRACE if '"profilingType"' in entry.head or _SIMULATOR in entry.folder.parts[-2:] else None
    return next((role for role, pattern in _NAMES.items() if pattern.fullmatch(entry.name)), None)


def _role_by_content(file: Entry) -> FileRole | None:
    header = KERNELS.best_header(file.head)
    if header and not KERNELS.missing(header) and "rated" in header.places:
        return FileRole.KERNELS
    return FileRole.BLOCKS if BLOCKS.matches(file.head) else None


def _root_of(launch: Path) -> Path:
    if not launch.name.isdecimal():
        return launch
    above = launch.parent.parent
    return above.parent if re.fullmatch(r"device\d+", above.name) else above


def _plan_around(file: Entry) -> PartPlan | None:
    """Any one table stands for its folder. `visualize_data.bin` is whole by itself, under any name."""
    if file.name == FILE_NAME or (not file.head and looks_like_container(file.path)):
        if is_of_simulator(file.path):
            return _simulator_plan(file.path, {file.folder: SimulationFiles((), file.path)})
        return _board_plan(file.path, [LaunchFiles(None, (), file.path)])
    if (_role_by_name(file) or _role_by_content(file)) not in (FileRole.KERNELS, FileRole.BLOCKS):
        return None
    beside = [
        Entry.at(path) for path in sorted([*glob(file.folder, "*.csv"), file.folder / FILE_NAME]) if is_file(path)
    ]
    roles = {other.name: role for other in beside if (role := _role_by_name(other))}
    roles[file.name] = _role_by_name(file) or _role_by_content(file) or FileRole.BLOCKS
    return _board_plan(file.path, _launches(file.folder, roles))


def _plans_in(claimed: ClaimedFiles[FileRole]) -> list[PartPlan]:
    boards: defaultdict[Path, list[LaunchFiles]] = defaultdict(list)
    simulations: defaultdict[Path, dict[Path, bool]] = defaultdict(dict)
    for folder, roles in claimed.roles.items():
        is_simulated = _is_simulated(folder, roles)
        if launches := _launches(folder, roles, with_visualized=not is_simulated):
            boards[_within(claimed.root, _root_of(folder))] += launches
        if is_simulated or {FileRole.TRACE, FileRole.SUMS}.intersection(roles.values()):
            home = folder.parent if CORE.fullmatch(folder.name) and folder != claimed.root else folder
            simulations[home][folder] = FileRole.TRACE in roles.values()
    by_root: defaultdict[Path, dict[Path, SimulationFiles]] = defaultdict(dict)
    for home, folders in simulations.items():
        launch = home.parent if home.name == _SIMULATOR else home
        visualized = home / FILE_NAME if FILE_NAME in claimed.roles.get(home, ()) else None
        traces = _traces(home, folders, claimed.notes) if any(folders.values()) or not visualized else []
        if traces or visualized:
            by_root[_within(claimed.root, _root_of(launch))][launch] = SimulationFiles(tuple(traces), visualized)
    return [*map(_board_plan, boards, boards.values()), *map(_simulator_plan, by_root, by_root.values())]


def _is_simulated(folder: Path, roles: Mapping[str, FileRole]) -> bool:
    """Whether the folder has a simulator's `visualize_data.bin`. It is opened only if nothing else tells."""
    if FILE_NAME not in roles or {FileRole.KERNELS, FileRole.BLOCKS}.intersection(roles.values()):
        return False
    return folder.name == _SIMULATOR or is_of_simulator(folder / FILE_NAME)


def _within(scanned: Path, folder: Path) -> Path:
    return folder if folder.is_relative_to(scanned) else scanned


def _launches(folder: Path, roles: Mapping[str, FileRole], with_visualized: bool = True) -> list[LaunchFiles]:
    """Where several launches were copied into one folder, the times in their names tell them apart."""
    kernels, blocks = (
        [folder / name for name in roles if roles[name] is role] for role in (FileRole.KERNELS, FileRole.BLOCKS)
    )
    visualized = folder / FILE_NAME if with_visualized and FILE_NAME in roles else None
    if len(kernels) < 2:
        launch = LaunchFiles(next(iter(kernels), None), tuple(blocks), visualized)
        return [launch] if launch.files else []
    last = max(kernels, key=_stamp)  # each copy's binary file replaced the one before
    return [
        LaunchFiles(
            kernel,
            tuple(path for path in blocks if _stamp(path) == _stamp(kernel)),
            visualized if kernel == last else None,
        )
        for kernel in kernels
    ]


def _stamp(path: Path) -> str:
    return match[1] if (match := _STAMP.search(path.name)) else ""


def _traces(home: Path, has_trace: Mapping[Path, bool], notes: NoteLog) -> list[Path]:
    """The cores' own files have more in them than the one of all cores, which is taken if any of those is missing."""
    cores = sorted((folder for folder in has_trace if folder != home), key=lambda folder: natural_key(folder.name))
    lacking = [folder for folder in cores if not has_trace[folder]]
    if has_trace.get(home) and (lacking or not cores):
        return [home / "trace.json"]
    for folder in lacking or ([] if cores else [home]):
        notes.add(NoteKind.DAMAGED, folder, N_("this core has only its sums, and no trace.json"))
    return [folder / "trace.json" for folder in cores if has_trace[folder]]


def _board_plan(path: Path, launches: list[LaunchFiles]) -> PartPlan:
    in_order = sorted(launches, key=lambda launch: (_stamp(launch.files[0]), natural_key(str(launch.files[0]))))
    files, side_files = _main_and_side_files([(launch.tables, launch.visualized) for launch in in_order])
    read = partial(read_board, path, in_order)
    return PartPlan("main", path, files, read, is_name_known=False, side_files=side_files)


def _simulator_plan(root: Path, by_launch: Mapping[Path, SimulationFiles]) -> PartPlan:
    launches = sorted(by_launch, key=lambda launch: natural_key(str(launch)))
    names = ["-".join(launch.relative_to(root).parts) or "main" for launch in launches] if launches[1:] else ["main"]
    by_name = {name: by_launch[launch] for name, launch in zip(names, launches, strict=True)}
    files, side_files = _main_and_side_files(list(by_name.values()))
    read = partial(read_simulations, root, by_name)
    return PartPlan(names[0], root, files, read, is_name_known=len(names) == 1, side_files=side_files)


def _main_and_side_files(
    launches: Sequence[tuple[Sequence[Path], Path | None]],
) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """`visualize_data.bin` is in a digest only where nothing else is, so saved views hold with or without it."""
    texts = tuple(file for files, _ in launches for file in files)
    visualized = tuple(file for _, file in launches if file)
    return (texts, visualized) if texts else (visualized, ())


READER = Reader(
    "msprof op",
    _plan_around,
    role_by_name=_role_by_name,
    role_by_content=_role_by_content,
    plans_in=_plans_in,
    holds_results=_NAMES[FileRole.BLOCKS].fullmatch,
)
