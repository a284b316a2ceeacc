"""`npuscope summary` of a tuner sweep, and `npuscope export tuner`."""

from argparse import Namespace
from typing import Any

from viewer.cli.inputs import load_trace
from viewer.cli.terminal import print_json, print_table, say, showing_progress, warn
from viewer.core import units
from viewer.core.errors import InputError
from viewer.core.export.tuner import write_cases
from viewer.core.export.writer import json_text
from viewer.core.tuner.from_trace import sweep_of_part
from viewer.core.tuner.ranking import ranking_of
from viewer.core.tuner.reading import is_sweep, load_sweep
from viewer.core.tuner.summary import sweep_summary
from viewer.core.tuner.sweep import Sweep


def names_sweep(arguments: Namespace) -> bool:
    return arguments.path is not None and is_sweep(arguments.path)


def summarise(arguments: Namespace) -> int:
    sweep = _load(arguments)
    summary = sweep_summary(sweep, ranking_of(sweep))
    if arguments.json:
        print_json(json_text(summary))
        return 0
    say(f"{arguments.path} ({sweep.format})")
    say(f"{units.counted(len(sweep), 'case')}, {summary['measured']:,} measured")
    for size in summary["sizes"]:
        say(f"\nTop 10 of {size['size']}:")
        _print_cases(size["top"])
    for found in summary["compromises"]:
        say(f"\nLoses least across {found['sizes_measured']} of {found['sizes']} sizes of {found['family']}:")
        worst, mean = units.percent(found["worst_behind_best"]), units.percent(found["mean_behind_best"])
        say(f"{found['description']}\nat most {worst} behind the best, and {mean} on average")
    return 0


def export(arguments: Namespace) -> int:
    inputs: tuple[str, ...] = ()
    if names_sweep(arguments):
        sweep = _load(arguments)
    else:
        trace = load_trace(arguments)
        with showing_progress():
            sweep, inputs = sweep_of_part(trace.part(arguments.part), every_task=arguments.all), trace.files
        for note in sweep.notes:
            warn(note.message)
    rows = sweep.fastest(arguments.top) if arguments.top else None
    write_cases(arguments.output, sweep, inputs, rows, tiles=arguments.tiles)
    if arguments.top and (size_count := len(ranking_of(sweep).size_names)) > 1:
        warn(f"--top took the fastest of all {size_count:,} sizes together, which favours the small ones")
    return 0


def _load(arguments: Namespace) -> Sweep:
    if arguments.part is not None:
        raise InputError(arguments.path, "it is a tuner sweep, which has no parts")
    with showing_progress():
        sweep = load_sweep([arguments.path])
    for note in sweep.notes:
        warn(note.message)
    return sweep


def _print_cases(cases: list[dict[str, Any]]) -> None:
    if not cases:
        say("nothing was measured")
        return
    columns = {
        "Case": [str(case["case_id"] or "") for case in cases],
        "Time (us)": [f"{case['duration_us']:.3f}" for case in cases],
        "TFLOP/s": ["" if case["tflops"] is None else f"{case['tflops']:.2f}" for case in cases],
        "Description": [case["description"] for case in cases],
    }
    print_table(list(columns), zip(*columns.values(), strict=True), right_aligned=(0, 1, 2))
