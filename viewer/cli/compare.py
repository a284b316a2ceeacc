"""`npuscope compare`."""

from argparse import Namespace

from viewer.cli.inputs import sources_of
from viewer.cli.pages import print_result
from viewer.cli.terminal import complain, showing_progress, warn
from viewer.core.commands.compare import run_compare
from viewer.core.compare.gate import GateStatus
from viewer.core.compare.timing import Per
from viewer.core.errors import InputError
from viewer.core.export.comparison import write_comparisons_csv
from viewer.core.messages import ENGLISH, _, speaking
from viewer.core.storage.paths import may_exist
from viewer.core.views.inputs import runs_meant_by
from viewer.core.workspace.comparing import IncomparableError, StepChoice

_EXIT_STATUS = {GateStatus.PASS: 0, GateStatus.FAIL: 1, GateStatus.UNCHECKED: 3}


def run(arguments: Namespace) -> int:
    try:
        return _compare(arguments)
    except (InputError, IncomparableError) as error:
        if arguments.fail_above is None or not all(may_exist(path) for path in arguments.paths):
            raise
        complain(_(error.message))  # to a gate, a capture that is too damaged to read is unchecked like any other
        return _EXIT_STATUS[GateStatus.UNCHECKED]


def _compare(arguments: Namespace) -> int:
    steps = StepChoice(arguments.per and Per(arguments.per), arguments.step, arguments.skip_steps, arguments.warm_up)
    with showing_progress():
        sources = [meant for source in sources_of(arguments) for meant in runs_meant_by(source, to_compare=True)]
        result = run_compare(sources, arguments.part, steps, arguments.by, arguments.fail_above)
    traces, comparisons, gate = result.traces, result.comparisons, result.gate
    for note in dict.fromkeys(note for trace in traces for note in trace.notes):
        warn(note.message_about(note.path))  # runs name their files alike
    if arguments.csv:
        with speaking(ENGLISH):
            write_comparisons_csv(arguments.csv, comparisons, [file for trace in traces for file in trace.files])
    if arguments.json:
        for caution in dict.fromkeys(caution for comparison in comparisons for caution in comparison.cautions):
            warn(caution)
    print_result(result, arguments.json)
    for reason in gate.reasons if gate else ():
        complain(_(reason))
    return _EXIT_STATUS[gate.status] if gate else 0
