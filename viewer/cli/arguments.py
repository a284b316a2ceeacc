"""The command line's grammar."""

import argparse
import math
import re
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NoReturn

from viewer.core.messages import LANGUAGES

COMMANDS = {
    "summary": "print the overview of one part, and why it took as long as it did",
    "check": "run the dependency rules; exit 0 on pass, 1 on fail, 3 if unchecked",
    "advise": "say what to change, and how much time each change would save",
    "compare": "say how much faster or slower runs are than a base, and why",
    "whatif": "predict how long a run would take with something changed",
    "cluster": "say which rank of a job is slow, and why",
    "query": "answer an SQL query over the tables of every rank and run",
    "export": "write tasks, operators, the critical path or another table to a file",
    "report": "write the verdict, advice, findings and pictures as one web page",
    "screenshot": "draw the whole window to a PNG file, without a display",
    "marks": "list the marks that you have made, also those of captures that were replaced",
}
_WITH_SEVERAL_PATHS = ("screenshot", "report")
_SEVERAL_PATHS = "files or folders, or one saved view; each run starts at zero, on one time axis"


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str = "") -> None:
        # Without abbreviations, a new flag can never change what a script's existing one means.
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, description=description, epilog=epilog, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parse(words: Sequence[str]) -> argparse.Namespace:
    """The namespace's `command` is one of COMMANDS, or `window`."""
    if not words or words[0] not in COMMANDS:
        return _window_parser().parse_args(words, argparse.Namespace(command="window"))
    if words[0] == "compare":
        return _compare_parser().parse_intermixed_args(words[1:], argparse.Namespace(command="compare", demo=False))
    if words[0] == "query":
        return _parse_query(words[1:])
    if words[0] == "marks":
        return _marks_parser().parse_args(words[1:], argparse.Namespace(command="marks"))
    parser = _command_parser(words[0])
    arguments = parser.parse_intermixed_args(words[1:], argparse.Namespace(command=words[0]))
    if words[0] not in _WITH_SEVERAL_PATHS:
        arguments.paths = [] if arguments.path is None else [arguments.path]
    if bool(arguments.paths) == arguments.demo:
        parser.error("give a PATH or --demo, but not both" if arguments.demo else "a PATH is required")
    if words[0] == "export":
        is_about_cases = arguments.top or arguments.tiles or arguments.all
        if arguments.what != "tuner" and (is_about_cases or arguments.problems):
            parser.error("--top, --tiles and --all are for `export tuner`, and so is --problems")
        if arguments.problems and is_about_cases:
            parser.error("--problems does not go with --top, --tiles or --all")
        from_ns, to_ns = arguments.from_ns, arguments.to_ns
        if arguments.what != "trace" and (from_ns, to_ns) != (None, None):
            parser.error("--from-us and --to-us are for `export trace`")
        if arguments.what != "trace" and arguments.include_private:
            parser.error("--include-private is for `export trace`")
        if from_ns is not None and to_ns is not None and from_ns >= to_ns:
            parser.error("the time range is empty: --to-us must be greater than --from-us")
        arguments.what = "problems" if arguments.problems else arguments.what
    return arguments


def _window_parser() -> _Parser:
    listing = "\n".join(f"  {name:<12}{text}" for name, text in COMMANDS.items())
    description = "Opens traces and tuner sweeps from Ascend NPUs in a window."
    parser = _Parser("npuscope", description, f"commands, each with its own --help:\n{listing}")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=_SEVERAL_PATHS)
    parser.add_argument("--version", action="store_true", help="print the version")
    _add_worker_options(parser)
    _add_demo(parser)
    _add_common(parser)
    return parser


def _compare_parser() -> _Parser:
    epilog = "To compare two ranks or steps of one run, give its path once, and --part or --step twice."
    parser = _Parser("npuscope compare", COMMANDS["compare"], epilog)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="the base first; or one folder of runs, oldest first")
    add("--json", action="store_true", help="print JSON")
    add("--csv", type=Path, metavar="FILE", help="also write every row as CSV")
    add("--by", choices=("type", "name", "shape", "family"), default="type", help="how operators are matched (type)")
    add("--per", choices=("step", "run"), help="by default the mean step, if every run has steps")
    add("--part", action="append", default=[], metavar="NAME", help="a rank, device or model; once, or once for each")
    add("--step", action="append", default=[], type=_count, metavar="N", help="only this step; once, or once for each")
    add("--skip-steps", action="extend", default=[], type=_counts, metavar="N,N", help="leave out these steps")
    add("--warm-up", default=0, type=_count, metavar="N", help="leave out the first N steps of each run")
    add(
        "--fail-above",
        type=_percent,
        metavar="PERCENT",
        help="exit 1 if any part is over this much slower than the base's, 3 if one cannot be checked",
    )
    _add_common(parser)
    return parser


def _parse_query(words: Sequence[str]) -> argparse.Namespace:
    epilog = 'For example: npuscope query "SELECT type, sum(duration_ns) AS total_ns FROM tasks GROUP BY type" PATH'
    parser = _Parser("npuscope query", COMMANDS["query"], epilog)
    add, add_output = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("sql", nargs="?", metavar="SQL", help="one SELECT, in DuckDB's dialect")
    add("paths", nargs="*", type=Path, metavar="PATH", help="files or folders; a table spans all their runs")
    add("--tables", action="store_true", help="take no SQL, and list the tables and columns that the input has")
    add("--part", metavar="NAME", help="only this rank, device or model")
    add_output("--json", action="store_true", help="print a list of row objects")
    add_output("-o", "--output", type=Path, metavar="FILE", help="write CSV, or Parquet or JSON if its name says so")
    _add_demo(parser)
    _add_common(parser)
    arguments = parser.parse_intermixed_args(words, argparse.Namespace(command="query"))
    if arguments.tables and arguments.sql is not None:
        arguments.paths.insert(0, Path(arguments.sql))
    if arguments.tables and arguments.output:
        parser.error("--tables does not go with -o")
    if not (arguments.paths or arguments.demo) or (arguments.sql is None and not arguments.tables):
        parser.error("a PATH is required" if arguments.tables else "SQL and a PATH are required")
    return arguments


def _marks_parser() -> _Parser:
    parser = _Parser("npuscope marks", COMMANDS["marks"])
    parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help="only those of the captures at or below it")
    parser.add_argument("--json", action="store_true", help="print JSON")
    _add_language(parser)
    return parser


def _command_parser(command: str) -> _Parser:
    parser = _Parser(f"npuscope {command}", COMMANDS[command])
    if command == "export":
        from viewer.core.commands.export import EXPORTS  # slow to import, and the other commands do without

        parser.add_argument("what", choices=(*EXPORTS, "trace"), metavar="WHAT", help="%(choices)s")
    if command in _WITH_SEVERAL_PATHS:
        parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=_SEVERAL_PATHS)
    else:
        parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help="a file or a folder")
    if command != "cluster":
        parser.add_argument(
            "--part", metavar="NAME", help="a rank, device or model; by default the first, and for check all"
        )
    if command in ("cluster", "export"):
        _add_worker_options(parser)
    if command in ("summary", "check", "advise", "whatif", "cluster"):
        parser.add_argument("--json", action="store_true", help="print JSON")
    else:
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="the file to write")
    if command == "check":
        parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the findings as CSV")
        parser.add_argument("--strict", action="store_true", help="fail on warnings too")
        parser.add_argument(
            "--require-races",
            action=argparse.BooleanOptionalAction,
            default=True,
            help="pass only if races were checked in full, and nothing suspicious was found",
        )
        parser.add_argument(
            "--tolerance-ns", type=_count, default=1000, metavar="N", help="how early a task may start (1000)"
        )
    if command == "export":
        parser.add_argument(
            "--top", type=_positive_count, metavar="N", help="tuner: the N fastest cases, fastest first"
        )
        parser.add_argument("--tiles", action="store_true", help="tuner: append the tile and swizzle columns")
        parser.add_argument("--all", action="store_true", help="tuner: every timed task of a trace, not just matmuls")
        parser.add_argument("--problems", action="store_true", help="tuner: a row per problem, with its command")
        add_time = partial(parser.add_argument, type=_microseconds_as_ns, metavar="US")
        add_time("--from-us", dest="from_ns", help="trace: where the excerpt begins, from the run's start")
        add_time("--to-us", dest="to_ns", help="trace: where it ends; a FILE that ends in .gz is compressed")
        parser.add_argument("--include-private", action="store_true", help="trace: keep paths and call stacks")
    if command in ("export", "advise"):
        parser.add_argument("--device", metavar="NAME", help="whose peaks count, such as 313T, if not the inferred one")
        parser.add_argument(
            "--shape",
            type=_type_and_shape,
            action="append",
            default=[],
            metavar="TYPE=MxNxK",
            help="fill in a missing one",
        )
    if command == "whatif":
        _add_changes(parser)
    if command == "report":
        parser.add_argument(
            "--source-folder", type=Path, metavar="FOLDER", help="quote the kernel's source, from the files in FOLDER"
        )
        parser.add_argument("--include-private", action="store_true", help="keep paths, source code and call stacks")
    if command == "screenshot":
        parser.add_argument("--select", metavar="KEY", help="a task to select, by its key or as 0-11-4")
        parser.add_argument("--size", type=_size, default=(1600, 1000), metavar="WxH", help="in pixels (1600x1000)")
        parser.add_argument("--theme", choices=("light", "dark"), default="light")
    _add_demo(parser)
    _add_common(parser)
    return parser


def _add_changes(parser: _Parser) -> None:
    """Each flag's `dest` is the tag of a kind in `whatif/changes.py`, which is too heavy to import for parsing."""
    add = parser.add_argument_group("changes", "A factor multiplies time, so 0.5 is twice as fast.").add_argument
    many = partial(add, action="append", default=[])
    many("--scale", type=_type_and_factor, metavar="TYPE=FACTOR", help="the tasks of an operator type")
    add("--host", type=_factor, default=1, metavar="F", help="all of the host's work, but not its waits")
    add("--communication", type=_factor, default=1, metavar="F", help="every collective")
    add("--dispatch", type=_factor, default=1, metavar="F", help="the delay before a task that is ready starts")
    many("--cores", type=_type_and_count, metavar="AIC=24", help="the number of cores of a type")
    edge = partial(many, type=_two_keys, metavar="KEY,KEY")
    edge("--add-edge", dest="add_edges", help="make the second task wait for the first")
    edge("--remove-edge", dest="remove_edges", help="drop a recorded dependency")
    add("--add-missing-edges", action="store_true", help="add every edge that `check` finds missing")


def _add_worker_options(parser: _Parser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=_positive_count, metavar="N", help="how many local processes summarise a job's ranks")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers do that, such as tcp://HOST:8786")


def _add_demo(parser: _Parser) -> None:
    parser.add_argument("--demo", action="store_true", help="use a synthetic PyPTO run with three planted faults")


def _add_common(parser: _Parser) -> None:
    parser.add_argument("--ticks-per-us", type=_rate, metavar="RATE", help="the clock rate of raw PyPTO timings")
    parser.add_argument(
        "--cube-cores",
        type=_core_count,
        metavar="N",
        help="how many a PyPTO device has, if its files list only busy ones",
    )
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache of large traces")
    _add_language(parser)


def _add_language(parser: _Parser) -> None:
    parser.add_argument("--language", choices=LANGUAGES, help="of what people read; JSON and CSV are always English")


def _count(text: str) -> int:
    if not re.fullmatch(r"\d{1,18}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _counts(text: str) -> list[int]:
    return [_count(item.strip()) for item in text.split(",")]


def _microseconds_as_ns(text: str) -> int:
    if not re.fullmatch(r"-?(\d{1,15}\.?\d{0,9}|\.\d{1,9})", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time in microseconds, such as 1250.5")
    return round(Fraction(text) * 1000)


def _percent(text: str) -> Fraction:
    if not re.fullmatch(r"(\d{1,9}\.?\d{0,9}|\.\d{1,9})%?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 up, such as 2.5")
    return Fraction(text.removesuffix("%"))


def _factor(text: str) -> float:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a factor from 0 up, such as 0.5")
    return float(text)


def _type_and_factor(text: str) -> tuple[str, float]:
    name, factor = _name_and_value(text, "MatMulV2=0.5")
    return name, _factor(factor)


def _type_and_shape(text: str) -> tuple[str, str]:
    return _name_and_value(text, "MatMulV2=512x256x64:bf16")


def _type_and_count(text: str) -> tuple[str, int]:
    name, count = _name_and_value(text, "AIC=24")
    return name, _core_count(count)


def _name_and_value(text: str, example: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not like {example}")
    return name, value


def _two_keys(text: str) -> list[str]:
    if len(keys := text.split(",")) != 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not two tasks' keys with a comma between them")
    return keys


def _positive_count(text: str) -> int:
    if not _count(text):
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def _core_count(text: str) -> int:
    if not 1 <= _count(text) <= 1000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of cores from 1 to 1000")
    return int(text)


def _rate(text: str) -> float:
    rate = float(text) if re.fullmatch(r"\d+\.?\d*", text) else math.nan
    if not 0.01 <= rate <= 100_000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate from 0.01 to 100000")
    return rate


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[xX](\d+)", text)
    if not match or not all(200 <= int(side) <= 8000 for side in match.groups()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size like 1600x1000, with sides from 200 to 8000")
    return int(match[1]), int(match[2])
