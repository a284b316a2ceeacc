"""The table of what each compiler pass did to each function."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from viewer.core.messages import N_, Message, Term
from viewer.core.model.pass_dumps import GraphLevel, PassDumps, PassFiles
from viewer.core.progress import report
from viewer.core.tables.columns import COUNT, FLAG, NUMBER, TEXT, Column, text_with
from viewer.core.tables.spec import PartTable, Request, Rows
from viewer.core.workspace.pass_history import PassCounts, history_of

_COUNTED = ("before", "after", "added", "removed", "changed")


def rows_of_passes(dumps: PassDumps, passes: Iterable[tuple[str, PassFiles]], *, reads: bool = True) -> Rows:
    """A row for each function's name and pass. Unless it `reads`, it has only what the files' names tell."""
    history, passes = history_of(dumps), list(passes)
    counts = []
    for done, (function, files) in enumerate(passes):
        report(N_("Reading pass dumps"), done / len(passes))
        counts.append(history.counts(function, files) if reads else PassCounts())
    cells = {
        "function": pa.array([function for function, _files in passes], pa.string()),
        "pass": pa.array([files.compiler_pass.name for _function, files in passes], pa.string()),
        **{key: pa.array([getattr(each, key) for each in counts], pa.int64()) for key in _COUNTED},
        "reordered": pa.array([each.is_reordered if each.is_known else None for each in counts], pa.bool_()),
        "graph": pa.array([each.level.value if each.level else None for each in counts], pa.string()),
        "number": pa.array([files.compiler_pass.number for _function, files in passes], pa.int64()),
    }
    notes = history.notes_on([files for _function, files in passes])
    return Rows(pa.table(cells), notes=notes, redundant=("graph", "reordered") if dumps.is_text else ())


def _of_texts(dumps: PassDumps) -> Iterator[tuple[str, PassFiles]]:
    by_function: dict[str, list[PassFiles]] = {}
    history = history_of(dumps)
    for files in dumps.functions[0].passes:
        for name in history.names_around(files):
            by_function.setdefault(name, []).append(files)
            history.counts(name, files)  # now, while these two dumps are in memory
    return ((name, files) for name, passes in by_function.items() for files in passes)


def _rows(request: Request) -> Rows:
    dumps = request.part.tables.get(PassDumps)
    assert dumps is not None
    if dumps.is_text:
        return rows_of_passes(dumps, _of_texts(dumps))
    passes = ((function.name, files) for function in dumps.functions for files in function.passes)
    return rows_of_passes(dumps, passes, reads=request.wants(*_COUNTED, "reordered", "graph"))


PASSES = PartTable(
    name="passes",
    title=N_("Passes"),
    about=N_("One row for each function and compiler pass, in the order in which the passes ran."),
    remark=N_(
        "A count is empty where its dump is missing or damaged. For PyPTO 3, `before` and `after` count statements, "
        "and the other counts are of lines."
    ),
    build=_rows,
    applies=lambda analyses: analyses.part.tables.get(PassDumps) is not None,
    otherwise=N_("it has no pass dumps; compile_debug_mode=1 writes them, or in PyPTO 3 dump_passes=True"),
    has_tab=True,
    columns=(
        Column("function", Message("Function"), TEXT, Message("As the dumps name it"), 240),
        Column("pass", Term("Pass", "of a compiler"), TEXT, Message("The pass's name"), 220, is_main=True),
        Column("before", Message("Before"), COUNT, Message("Operations before the pass"), is_main=True),
        Column("after", Message("After"), COUNT, Message("Operations after the pass"), is_main=True),
        Column("added", Message("Added"), COUNT, Message("Operations that it made"), is_main=True),
        Column("removed", Message("Removed"), COUNT, Message("Operations that it removed"), is_main=True),
        Column(
            "changed",
            Message("Changed"),
            COUNT,
            Message("Operations that it kept, with another opcode, field or operand"),
            is_main=True,
        ),
        Column("reordered", Message("Reordered"), FLAG, Message("Whether it changed the order of a block graph")),
        Column(
            "graph",
            Term("Graph", "of a compiler"),
            text_with([level.value for level in GraphLevel]),
            Message("The level of the graph after the pass"),
        ),
        Column(
            "number",
            Message("No."),
            NUMBER,
            Message("The compiler's number for the pass, unless it runs before or after the numbered ones"),
        ),
    ),
    shown="number pass before after added removed changed graph",
)
