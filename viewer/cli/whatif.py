"""`npuscope whatif`."""

from argparse import Namespace

from viewer.cli.inputs import Input
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress
from viewer.core.commands.whatif import run_whatif


def run(arguments: Namespace) -> int:
    trace = Input(arguments).trace_with_part()
    with showing_progress():
        result = run_whatif(trace, arguments.part, vars(arguments))
    print_result(result, arguments.json)
    return 0
