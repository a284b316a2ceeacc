"""`npuscope summary`."""

from argparse import Namespace

from viewer.cli.inputs import Input
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress, warn
from viewer.core.commands.summary import run_summary


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    if given.is_sweep:
        from viewer.cli import tuner

        return tuner.summarise(arguments, given)
    trace = given.trace_with_part()
    with showing_progress():
        notes = trace.analysed(arguments.part).notes_on_figures
    for note in notes:
        warn(note.message)
    print_result(run_summary(trace, arguments.part), arguments.json)
    return 0
