"""`npuscope summary`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from viewer.cli import tuner
from viewer.cli.inputs import load_trace
from viewer.cli.terminal import print_json, print_table, say, showing_progress
from viewer.core import units
from viewer.core.analysis.facts import Facts
from viewer.core.analysis.summary import summary_of
from viewer.core.export.writer import json_text


def run(arguments: Namespace) -> int:
    if tuner.names_sweep(arguments):
        return tuner.summarise(arguments)
    trace = load_trace(arguments)
    facts = Facts(trace.part(arguments.part))
    with showing_progress():
        summary = summary_of(trace, facts)
    if arguments.json:
        print_json(json_text(summary))
    else:
        say(f"{trace.path} ({trace.format})")
        print_table(("", ""), _rows(summary, facts))
    return 0


def _rows(summary: dict[str, Any], facts: Facts) -> Iterator[tuple[str, str]]:
    others = f" (of {', '.join(summary['parts'])})" if len(summary["parts"]) > 1 else ""
    yield "Part", f"{summary['part']}{others}"
    for key in ("slices", "tasks", "edges"):
        yield key.capitalize(), f"{summary[key]:,}"
    if summary["span_ns"] is None:
        return
    yield "Span", units.duration(summary["span_ns"])
    yield "Task time", units.duration(summary["task_time_ns"])
    for key, floor_ns in (summary["floors"] or {}).items():
        yield (
            f"{key.removesuffix('_ns').capitalize()} floor",
            "no recorded graph" if floor_ns is None else units.duration(floor_ns),
        )
    for load in facts.core_loads:
        yield (
            f"{load.core_type} utilisation",
            f"{units.percent(load.utilisation(summary['span_ns']))} of {load.cores} cores",
        )
    for key, time_ns in (summary["overlap"] or {}).items():
        yield key.removesuffix("_ns").replace("_", " ").capitalize(), units.duration(time_ns)
    estimated = " (estimated)" if facts.bounds and facts.bounds.is_estimate else ""
    for key, share in (summary["bounds"] or {}).items():
        yield (f"{key}{estimated}", f"{units.duration(share['time_ns'])} in {units.counted(share['tasks'], 'task')}")
