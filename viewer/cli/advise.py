"""`npuscope advise`."""

from argparse import Namespace

from viewer.cli.inputs import Input
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress
from viewer.core.commands.advise import run_advise


def run(arguments: Namespace) -> int:
    trace = Input(arguments).trace_with_part()
    with showing_progress():
        result = run_advise(trace, arguments.part, arguments.device, dict(arguments.shape))
    print_result(result, arguments.json)
    return 0
