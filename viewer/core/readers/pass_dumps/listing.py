"""Sorts a compilation's dumps into functions and passes, by the files' names. It opens none."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from viewer.core.model.notes import NoteLog
from viewer.core.model.pass_dumps import (
    WHOLE_PROGRAM,
    CompilerPass,
    DumpedFunction,
    PassDumps,
    PassFiles,
    PassPlace,
)
from viewer.core.progress import checkpoint
from viewer.core.readers.pypto.program_json import short_name
from viewer.core.readers.walking import entries_in
from viewer.core.storage.paths import is_dir

TEXT_FOLDER = "passes_dump"
PASS_FOLDER = re.compile(r"Pass_\d{1,9}_(\w+)")
ABOVE_PASS_FOLDERS = re.compile(r"computation_graph|Strategy_(\d{1,9})_\w+")
GRAPH_DUMP = re.compile(r"(Before|After)_(\d{1,9})_(?!.*Health_?Report)([^_]+_.+)\.json(?:\.gz)?")
TEXT_DUMP = re.compile(r"(\d{1,9})_(?:frontend|after_(\w+))\.py")
_CUT_FROM = re.compile(r"(.+?)_(?:ROOT|LEAF_program_id_(\d{1,9})_(\d+))")
_OUT_OF_TURN = {"LoopUnroll": -1, "DynAttrToStatic": 1}
"""Each is number 0 of a list of its own, which runs before or after the main one."""


class _Turn(NamedTuple):
    """A pass. These sort into the order in which they ran."""

    stage: int
    strategy: int
    number: int
    name: str


_Files = dict[_Turn, dict[str, str]]
"""One function's dumps: for each pass, a path under `Before`, `After` or both."""


def list_dumps(folder: Path, notes: NoteLog, opened: Path | None = None) -> PassDumps | None:
    """The dumps of the compilation that wrote this folder, if it has any. What was `opened` is shown first."""
    dumps = _graph_dumps(folder, notes) or _text_dumps(folder, notes)
    if dumps is None or opened is None or opened == folder:
        return dumps
    for function in dumps.functions:
        for files in function.passes:
            paths = [Path(files.after)] if dumps.is_text else [Path(files.before), Path(files.after)]
            if any(opened in (path, None if dumps.is_text else path.parent) for path in paths):
                return replace(dumps, first=PassPlace(function.name, files.compiler_pass.key))
    return dumps


def has_dumps(folder: Path) -> bool:
    return any(_graph_files(folder, NoteLog())) or _text_dumps(folder, NoteLog()) is not None


def _graph_files(folder: Path, notes: NoteLog, strategy: int = 0) -> Iterator[tuple[str, _Turn, str, str]]:
    """Each dump's function, pass, side and path."""
    checkpoint()
    in_folder_name = PASS_FOLDER.fullmatch(folder.name)
    for entry in entries_in(folder, notes):
        if entry.is_folder and not in_folder_name:
            if (above := ABOVE_PASS_FOLDERS.fullmatch(entry.name)) and not entry.is_link:
                yield from _graph_files(entry.path, notes, int(above[1] or 0))
            elif PASS_FOLDER.fullmatch(entry.name):
                yield from _graph_files(entry.path, notes, strategy)
        elif entry.is_readable and (dump := GRAPH_DUMP.fullmatch(entry.name)):
            side, number, rest = dump.groups()
            is_in_its_folder = in_folder_name and rest.startswith(f"{in_folder_name[1]}_")
            name = in_folder_name[1] if in_folder_name and is_in_its_folder else rest.partition("_")[0]
            turn = _Turn(_OUT_OF_TURN.get(name, 0), strategy, int(number), name)
            yield rest[len(name) + 1 :], turn, side, f"{folder}/{entry.name}"


def _graph_dumps(folder: Path, notes: NoteLog) -> PassDumps | None:
    by_function: dict[str, _Files] = {}
    for name, turn, side, path in _graph_files(folder, notes):
        by_function.setdefault(name, {}).setdefault(turn, {})[side] = path
    if not by_function:
        return None
    passes = _passes(sorted({turn for files in by_function.values() for turn in files}))
    functions = [_function(name, by_function, passes) for name in by_function]
    functions.sort(key=lambda function: (function.parent or function.name, bool(function.kernel), function.name))
    functions.sort(key=lambda function: all(files.compiler_pass.number is None for files in function.passes))
    failed = next((function for function in functions if function.failed_pass), None)
    first = PassPlace(failed.name, failed.passes[-1].compiler_pass.key) if failed else functions[0].start
    return PassDumps(str(folder), tuple(passes.values()), _told_apart(functions), first)


def _passes(turns: Sequence[_Turn]) -> dict[_Turn, CompilerPass]:
    seen: Counter[str] = Counter()
    passes = {}
    for turn in turns:
        seen[turn.name] += 1
        key = turn.name if seen[turn.name] == 1 else f"{turn.name}#{seen[turn.name]}"
        passes[turn] = CompilerPass(key, turn.name, None if turn.stage else turn.number)
    return passes


def _function(name: str, by_function: dict[str, _Files], passes: dict[_Turn, CompilerPass]) -> DumpedFunction:
    files, cut = by_function[name], _CUT_FROM.fullmatch(name)
    parent = cut[1] if cut else ""
    steps: list[PassFiles] = []
    for turn in sorted(files):
        # The pass before left what this one found, so its dump stands in for one that is missing.
        earlier = (sides for other, sides in files.items() if other[:3] == (*turn[:2], turn.number - 1))
        before = files[turn].get("Before") or next(earlier, {}).get("After", "")
        is_made = not steps and not before and "Before" in by_function.get(parent, {}).get(turn, ())
        steps.append(PassFiles(passes[turn], before, files[turn].get("After", ""), is_made))
    title = re.sub(r"_\d+$", "", short_name(parent or name)) or name
    if cut:
        title = f"{title} leaf{int(cut[2])}" if cut[2] else f"{title} root"
    return DumpedFunction(name, title, tuple(steps), parent, cut[3] or "" if cut else "")


def _told_apart(functions: Sequence[DumpedFunction]) -> tuple[DumpedFunction, ...]:
    """Functions that would share a title keep their whole names."""
    counts = Counter(function.title for function in functions)
    return tuple(each if counts[each.title] == 1 else replace(each, title=each.name) for each in functions)


def _text_dumps(folder: Path, notes: NoteLog) -> PassDumps | None:
    home = folder / TEXT_FOLDER if is_dir(folder / TEXT_FOLDER) else folder
    files = (entry for entry in entries_in(home, notes) if entry.is_readable and not entry.is_folder)
    paths = {
        _Turn(0, 0, int(dump[1]), dump[2] or ""): str(file.path)
        for file in files
        if (dump := TEXT_DUMP.fullmatch(file.name))
    }
    by_number = {turn.number: path for turn, path in paths.items()}
    passes = _passes(sorted(turn for turn in paths if turn.name))
    if not passes:
        return None
    steps = tuple(PassFiles(each, by_number.get(turn.number - 1, ""), paths[turn]) for turn, each in passes.items())
    program = DumpedFunction(WHOLE_PROGRAM, "", steps)
    return PassDumps(str(folder), tuple(passes.values()), (program,), program.start, is_text=True)
