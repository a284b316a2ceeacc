"""The command line's grammar."""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from viewer.cli import values
from viewer.cli.parser import Parser
from viewer.core.messages import LANGUAGES, N_, _

COMMANDS = {
    "summary": N_("print the overview of one part, and why it took as long as it did"),
    "check": N_("run the dependency rules; exit 0 on pass, 1 on fail, 3 if unchecked"),
    "advise": N_("say what to change, and how much time each change would save"),
    "compare": N_("say how much faster or slower runs are than a base, and why"),
    "whatif": N_("predict how long a run would take with something changed"),
    "tune": N_("run a command again and again to find its fastest tiles, options and variables"),
    "cluster": N_("say which rank of a job is slow, and why"),
    "query": N_("answer an SQL query over the tables of every rank and run"),
    "export": N_("write tasks, operators, the critical path or another table to a file"),
    "report": N_("write the verdict, advice, findings and pictures as one web page"),
    "screenshot": N_("draw the whole window to a PNG file, without a display"),
    "marks": N_("list the marks that you have made, also those of captures that were replaced"),
}
_EXAMPLE_QUERY = 'npuscope query "SELECT type, sum(duration_ns) AS total_ns FROM tasks GROUP BY type" PATH'
_EXAMPLE_SEARCH = "npuscope tune -o tuned/ -- python kernel.py"
_WITH_SEVERAL_PATHS = ("screenshot", "report")
_SEVERAL_PATHS = N_("files or folders, or one saved view; each run starts at zero, on one time axis")


def parse(words: Sequence[str]) -> argparse.Namespace:
    """The namespace's `command` is one of COMMANDS, or `window`."""
    if not words or words[0] not in COMMANDS:
        return _window_parser().parse_args(words, argparse.Namespace(command="window"))
    if words[0] == "compare":
        return _compare_parser().parse_intermixed_args(words[1:], argparse.Namespace(command="compare", demo=False))
    if words[0] == "query":
        return _parse_query(words[1:])
    if words[0] == "tune":
        return _parse_tune(words[1:])
    if words[0] == "marks":
        return _marks_parser().parse_args(words[1:], argparse.Namespace(command="marks"))
    parser = _command_parser(words[0])
    arguments = parser.parse_intermixed_args(words[1:], argparse.Namespace(command=words[0]))
    if words[0] not in _WITH_SEVERAL_PATHS:
        arguments.paths = [] if arguments.path is None else [arguments.path]
    if bool(arguments.paths) == arguments.demo:
        parser.error(_("give a PATH or --demo, but not both") if arguments.demo else _("a PATH is required"))
    if words[0] == "export":
        is_about_cases = arguments.top or arguments.tiles or arguments.all
        if arguments.what != "tuner" and (is_about_cases or arguments.problems):
            parser.error(_("--top, --tiles and --all are for `export tuner`, and so is --problems"))
        if arguments.problems and is_about_cases:
            parser.error(_("--problems does not go with --top, --tiles or --all"))
        from_ns, to_ns = arguments.from_ns, arguments.to_ns
        if arguments.what != "trace" and (from_ns, to_ns) != (None, None):
            parser.error(_("--from-us and --to-us are for `export trace`"))
        if arguments.what != "trace" and arguments.include_private:
            parser.error(_("--include-private is for `export trace`"))
        if from_ns is not None and to_ns is not None and from_ns >= to_ns:
            parser.error(_("the time range is empty: --to-us must be greater than --from-us"))
        arguments.what = "problems" if arguments.problems else arguments.what
    return arguments


def _window_parser() -> Parser:
    listing = "\n".join(f"  {name:<12}{_(text)}" for name, text in COMMANDS.items())
    description = _("Opens traces and tuner sweeps from Ascend NPUs in a window.")
    parser = Parser("npuscope", description, "\n".join([_("commands, each with its own --help:"), listing]))
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=_(_SEVERAL_PATHS))
    parser.add_argument("--version", action="store_true", help=_("print the version"))
    _add_worker_options(parser)
    _add_demo(parser)
    _add_common(parser)
    return parser


def _compare_parser() -> Parser:
    epilog = _("To compare two ranks or steps of one run, give its path once, and --part or --step twice.")
    parser = Parser("npuscope compare", _(COMMANDS["compare"]), epilog)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help=_("the base first; or one folder of runs, oldest first"))
    add("--json", action="store_true", help=_("print JSON"))
    add("--csv", type=Path, metavar="FILE", help=_("also write every row as CSV"))
    add(
        "--by",
        choices=("type", "name", "shape", "family", "phase", "layer", "module"),
        default="type",
        metavar="WHAT",
        help=_("match by type (the default), name, shape, family, phase, layer or module"),
    )
    add("--per", choices=("step", "run"), help=_("by default the mean step, if every run has steps"))
    add(
        "--part", action="append", default=[], metavar="NAME", help=_("a rank, device or model; once, or once for each")
    )
    add(
        "--step",
        action="append",
        default=[],
        type=values.count,
        metavar="N",
        help=_("only this step; once, or once for each"),
    )
    add("--skip-steps", action="extend", default=[], type=values.counts, metavar="N,N", help=_("leave out these steps"))
    add(
        "--warm-up",
        type=values.count,
        metavar="N",
        help=_("leave out the first N steps of each run; by default, any that look like a warm-up"),
    )
    add(
        "--fail-above",
        type=values.percent,
        metavar="PERCENT",
        help=_("exit 1 if any part is over this much slower than the base's, 3 if one cannot be checked"),
    )
    _add_common(parser)
    return parser


def _parse_query(words: Sequence[str]) -> argparse.Namespace:
    epilog = _("For example: {command}").format(command=_EXAMPLE_QUERY)
    parser = Parser("npuscope query", _(COMMANDS["query"]), epilog)
    add, add_output = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("sql", nargs="?", metavar="SQL", help=_("one SELECT, in DuckDB's dialect"))
    add("paths", nargs="*", type=Path, metavar="PATH", help=_("files or folders; a table spans all their runs"))
    add("--tables", action="store_true", help=_("take no SQL, and list the tables and columns that the input has"))
    add("--part", metavar="NAME", help=_("only this rank, device or model"))
    add_output("--json", action="store_true", help=_("print a list of row objects"))
    add_output("-o", "--output", type=Path, metavar="FILE", help=_("write CSV, or Parquet or JSON if its name says so"))
    _add_demo(parser)
    _add_common(parser)
    arguments = parser.parse_intermixed_args(words, argparse.Namespace(command="query"))
    if arguments.tables and arguments.sql is not None:
        arguments.paths.insert(0, Path(arguments.sql))
    if arguments.tables and arguments.output:
        parser.error(_("--tables does not go with -o"))
    if not (arguments.paths or arguments.demo) or (arguments.sql is None and not arguments.tables):
        parser.error(_("a PATH is required") if arguments.tables else _("SQL and a PATH are required"))
    return arguments


def _parse_tune(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser("npuscope tune", _(COMMANDS["tune"]), _("For example: {command}").format(command=_EXAMPLE_SEARCH))
    add = parser.add_argument
    add("words", nargs=argparse.REMAINDER, metavar="-- COMMAND", help=_("what to run; its script is never edited"))
    add("-o", "--output", type=Path, default="tuned", metavar="FOLDER", help=_("where the results go (tuned)"))
    add(
        "--set",
        type=values.name_and_values,
        action="append",
        default=[],
        metavar="NAME=1,2,4",
        help=_("also try these values of an environment variable"),
    )
    add("--trials", type=values.positive_count, default=40, metavar="N", help=_("the most settings to try (40)"))
    add(
        "--timeout",
        type=values.seconds,
        metavar="SECONDS",
        help=_("of each run; by default 5 times the base's, and at least 60"),
    )
    add("--seed", type=values.count, default=0, metavar="N", help=_("of the search's random choices (0)"))
    add("--capture", type=Path, metavar="PATH", help=_("where the command writes it, if not below the working folder"))
    add("--json", action="store_true", help=_("print JSON"))
    _add_language(parser)
    arguments = parser.parse_args(words, argparse.Namespace(command="tune", variables={}))
    arguments.words = arguments.words[arguments.words[:1] == ["--"] :]
    if not arguments.words:
        parser.error(_("a COMMAND is required, after --"))
    for name, listed in arguments.set:
        arguments.variables.setdefault(name, []).extend(listed)
    return arguments


def _marks_parser() -> Parser:
    parser = Parser("npuscope marks", _(COMMANDS["marks"]))
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help=_("only those of the captures at or below it")
    )
    parser.add_argument("--json", action="store_true", help=_("print JSON"))
    _add_language(parser)
    return parser


def _command_parser(command: str) -> Parser:
    parser = Parser(f"npuscope {command}", _(COMMANDS[command]))
    if command == "export":
        from viewer.core.commands.export import EXPORTS  # slow to import, and the other commands do without

        parser.add_argument("what", choices=(*EXPORTS, "trace"), metavar="WHAT", help="%(choices)s")
    if command in _WITH_SEVERAL_PATHS:
        parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=_(_SEVERAL_PATHS))
    else:
        parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help=_("a file or a folder"))
    if command != "cluster":
        parser.add_argument(
            "--part", metavar="NAME", help=_("a rank, device or model; by default the first, and for check all")
        )
    if command in ("cluster", "export", "advise", "whatif"):
        _add_worker_options(parser)
    if command in ("summary", "check", "advise", "whatif", "cluster"):
        parser.add_argument("--json", action="store_true", help=_("print JSON"))
    else:
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=_("the file to write"))
    if command == "check":
        parser.add_argument("--csv", type=Path, metavar="FILE", help=_("also write the findings as CSV"))
        parser.add_argument("--strict", action="store_true", help=_("fail on warnings too"))
        parser.add_argument(
            "--require-races",
            action=argparse.BooleanOptionalAction,
            default=True,
            help=_("pass only if races were checked in full, and nothing suspicious was found"),
        )
        parser.add_argument(
            "--tolerance-ns", type=values.count, default=1000, metavar="N", help=_("how early a task may start (1000)")
        )
    if command == "export":
        parser.add_argument(
            "--top", type=values.positive_count, metavar="N", help=_("tuner: the N fastest cases, fastest first")
        )
        parser.add_argument("--tiles", action="store_true", help=_("tuner: append the tile and swizzle columns"))
        parser.add_argument(
            "--all", action="store_true", help=_("tuner: every timed task of a trace, not just matmuls")
        )
        parser.add_argument("--problems", action="store_true", help=_("tuner: a row per problem, with its command"))
        add_time = partial(parser.add_argument, type=values.microseconds_as_ns, metavar="US")
        add_time("--from-us", dest="from_ns", help=_("trace: where the excerpt begins, from the run's start"))
        add_time("--to-us", dest="to_ns", help=_("trace: where it ends; a FILE that ends in .gz is compressed"))
        parser.add_argument("--include-private", action="store_true", help=_("trace: keep paths and call stacks"))
    if command in ("export", "advise"):
        parser.add_argument(
            "--device", metavar="NAME", help=_("whose peaks count, such as 313T, if not the inferred one")
        )
        parser.add_argument(
            "--shape",
            type=values.type_and_shape,
            action="append",
            default=[],
            metavar="TYPE=MxNxK",
            help=_("fill in a missing one"),
        )
    if command == "whatif":
        _add_changes(parser)
    if command == "report":
        parser.add_argument(
            "--source-folder",
            type=Path,
            metavar="FOLDER",
            help=_("quote the kernel's source, from the files in FOLDER"),
        )
        parser.add_argument("--include-private", action="store_true", help=_("keep paths, source code and call stacks"))
    if command == "screenshot":
        parser.add_argument("--select", metavar="KEY", help=_("a task to select, by its key or as 0-11-4"))
        parser.add_argument("--inside", metavar="KEY", help=_("a task to go inside; or a kernel, by its name or hash"))
        parser.add_argument(
            "--size", type=values.size, default=(1600, 1000), metavar="WxH", help=_("in pixels (1600x1000)")
        )
        parser.add_argument("--theme", choices=("light", "dark"), default="light", help=_("the colours (light)"))
    _add_demo(parser)
    _add_common(parser)
    return parser


def _add_changes(parser: Parser) -> None:
    """Each flag's `dest` is the tag of a kind in `whatif/changes.py`, which is too heavy to import for parsing."""
    add = parser.add_argument_group(_("changes"), _("A factor multiplies time, so 0.5 is twice as fast.")).add_argument
    many = partial(add, action="append", default=[])
    many("--only", metavar="PART", help=_("in a job, change only this rank; by default all are changed"))
    many("--scale", type=values.type_and_factor, metavar="TYPE=FACTOR", help=_("the tasks of an operator type"))
    add("--host", type=values.factor, default=1, metavar="F", help=_("all of the host's work, but not its waits"))
    add("--communication", type=values.factor, default=1, metavar="F", help=_("every collective"))
    add(
        "--dispatch", type=values.factor, default=1, metavar="F", help=_("the delay before a task that is ready starts")
    )
    many("--cores", type=values.type_and_count, metavar="AIC=24", help=_("the number of cores of a type"))
    add(
        "--schedulers",
        type=values.positive_count,
        metavar="N",
        help=_("the number of schedulers that feed those cores"),
    )
    edge = partial(many, type=values.two_keys, metavar="KEY,KEY")
    edge("--add-edge", dest="add_edges", help=_("make the second task wait for the first"))
    edge("--remove-edge", dest="remove_edges", help=_("drop a recorded dependency"))
    add("--add-missing-edges", action="store_true", help=_("add every edge that `check` finds missing"))
    many(
        "--move-layers", type=values.layer_move, metavar="FROM,TO=N", help=_("in a pipeline, from one stage to another")
    )
    add("--even-stages", action="store_true", help=_("give all stages of a pipeline the same load"))


def _add_worker_options(parser: Parser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--workers", type=values.positive_count, metavar="N", help=_("how many local processes summarise a job's ranks")
    )
    add("--scheduler", metavar="ADDRESS", help=_("a Dask scheduler whose workers do that, such as tcp://HOST:8786"))


def _add_demo(parser: Parser) -> None:
    parser.add_argument("--demo", action="store_true", help=_("use a synthetic PyPTO run with four planted faults"))


def _add_common(parser: Parser) -> None:
    parser.add_argument(
        "--ticks-per-us", type=values.rate, metavar="RATE", help=_("the clock rate of raw PyPTO timings")
    )
    parser.add_argument(
        "--cube-cores",
        type=values.core_count,
        metavar="N",
        help=_("how many a PyPTO device has, if its files list only busy ones"),
    )
    starts = {
        "--iteration-start": _("the name or type of the kernel that starts each iteration"),
        "--layer-start": _("the name or type of the kernel that starts each layer"),
    }
    for flag, meaning in starts.items():
        parser.add_argument(flag, default="", metavar="NAME", help=meaning)
    parser.add_argument("--no-cache", action="store_true", help=_("neither read nor write the cache of large traces"))
    _add_language(parser)


def _add_language(parser: Parser) -> None:
    parser.add_argument("--language", choices=LANGUAGES, help=_("of what people read; JSON and CSV are always English"))
