"""`npuscope export`."""

from argparse import Namespace

from viewer.cli import tuner
from viewer.cli.inputs import load_trace
from viewer.cli.terminal import showing_progress
from viewer.core.analysis.facts import Facts
from viewer.core.errors import InputError
from viewer.core.export.kinds import EXPORTS


def run(arguments: Namespace) -> int:
    if arguments.what == "tuner":
        return tuner.export(arguments)
    trace = load_trace(arguments)
    part = trace.part(arguments.part)
    if arguments.what == "graph-stats" and part.edges is None and part.health_report is None:
        raise InputError(arguments.path, "it records no dependencies, so it has no graph statistics")
    with showing_progress():
        EXPORTS[arguments.what](Facts(part), arguments.output, trace.files)
    return 0
