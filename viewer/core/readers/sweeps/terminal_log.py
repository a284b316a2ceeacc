"""mstuner's terminal output, read from a saved log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text
from viewer.core.model.notes import NoteKind, NoteLog, at_line
from viewer.core.model.sweep import DURATION, FIXED_FIELDS, Cells, tile_cells
from viewer.core.progress import checkpoint
from viewer.core.readers.files import read_text
from viewer.core.readers.sweeps.csv_files import NOT_MEASURED, duration_cell

_FIELD = re.compile(r"(\S+) :(?: (.*))?")
_DECORATION = re.compile(r"=*|\[(INFO|WARN|ERROR) ?\].*")

Case = dict[str, str]


@dataclass
class _Run:
    blocks: list[tuple[int, Case]] = field(default_factory=list)
    """Each with the line that it starts on."""
    top_lines: list[str] | None = None
    has_ellipsis: bool = False


def read_log(path: Path, notes: NoteLog) -> Cells:
    cases = [case for run in _runs(path, notes) for case in _cases_of(run, path, notes)]
    names = dict.fromkeys([*FIXED_FIELDS, *(name for case in cases for name in case)])
    cells = {name: Text.of(case.get(name, "") for case in cases) for name in names}
    cut = tile_cells(cells["description"])
    return cells | {name: cells[name].or_else(tiles) if name in cells else tiles for name, tiles in cut.items()}


def _runs(path: Path, notes: NoteLog) -> list[_Run]:
    """Several runs may have been appended to one log."""
    runs = [_Run()]
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, notes).decode(errors="replace")), 1):
        line, run = line.strip(), runs[-1]
        named = _FIELD.fullmatch(line)
        if _DECORATION.fullmatch(line):
            continue
        if line == "Top 10:" or (named and named[1] == "case_id"):
            checkpoint()
            if run.top_lines is not None:
                runs.append(run := _Run())
            if named:
                run.blocks.append((number, {"case_id": named[2] or ""}))
            else:
                run.top_lines = []
        elif line == "...":
            run.has_ellipsis = True
        elif run.top_lines is not None:
            run.top_lines.append(line)
        elif named and run.blocks and named[1] not in run.blocks[-1][1]:
            run.blocks[-1][1][named[1]] = (named[2] or "").strip()
        else:
            notes.add(NoteKind.SKIPPED, path, N_("a line that is no part of a case was skipped"), where=at_line(number))
    return runs


def _cases_of(run: _Run, path: Path, notes: NoteLog) -> list[Case]:
    cases = []
    for number, case in run.blocks:
        if missing := [name for name in FIXED_FIELDS if name not in case]:
            what: str = Message("a case without its {field} was skipped", field=missing[0])
            notes.add(NoteKind.DAMAGED, path, what, where=at_line(number))
            continue
        if not (duration := duration_cell(case[DURATION])):
            what = N_("a duration that is no number from 0 up was read as not measured")
            notes.add(NoteKind.REPAIRED, path, what, where=at_line(number))
        cases.append(case | {DURATION: duration or NOT_MEASURED})
    if run.top_lines is None:
        notes.add(NoteKind.CUT_SHORT, path, N_("the log ends before its Top 10, so the run may be unfinished"))
        return cases

    # The Top 10 of a whole log repeats its blocks, and may end in undefined rows. Only a shortened log needs it.
    printed, top = {case["case_id"] for case in cases}, list(_top_cases(run.top_lines))
    has_gaps = printed != set(map(str, range(1, len(printed) + 1)))
    if run.has_ellipsis or has_gaps or (top and top[0]["case_id"] not in printed):
        notes.add(NoteKind.MISSING, path, N_("the log leaves cases out; its Top 10 was used for those without a block"))
        cases += [case for case in top if case["case_id"] not in printed]
    return cases


def _top_cases(lines: list[str]) -> Iterator[Case]:
    """The rows under the header, for as long as they are whole, measured and in order."""
    header, slowest_us = lines[0].split(",") if lines else [], 0.0
    for line in lines[1:11] if set(FIXED_FIELDS) <= set(header) else []:
        cells = line.split(",")
        case = dict(zip(header, cells, strict=False))
        duration = duration_cell(case.get(DURATION, "")) or NOT_MEASURED
        if len(cells) != len(header) or not float(duration) or float(duration) < slowest_us:
            return
        slowest_us = float(duration)
        yield case | {DURATION: duration}
