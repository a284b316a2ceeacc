"""`npuscope compare`."""

from argparse import Namespace

from viewer.cli.inputs import sources_of
from viewer.cli.pages import print_page
from viewer.cli.terminal import complain, print_json, showing_progress, warn
from viewer.core.compare.gate import GateStatus, gate_of
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.timing import Per
from viewer.core.errors import InputError
from viewer.core.export.comparison import comparisons_document, write_comparisons_csv
from viewer.core.export.writer import json_text
from viewer.core.messages import ENGLISH, _, speaking
from viewer.core.pages.comparison import comparisons_page
from viewer.core.views.inputs import runs_meant_by
from viewer.core.workspace.comparing import IncomparableError, StepChoice, traces_to_compare
from viewer.core.workspace.comparing_parts import compare_runs

_EXIT_STATUS = {GateStatus.PASS: 0, GateStatus.FAIL: 1, GateStatus.UNCHECKED: 3}


def run(arguments: Namespace) -> int:
    try:
        return _compare(arguments)
    except (InputError, IncomparableError) as error:
        if arguments.fail_above is None or not all(path.exists() for path in arguments.paths):
            raise
        complain(_(error.message))  # to a gate, a capture that is too damaged to read is unchecked like any other
        return _EXIT_STATUS[GateStatus.UNCHECKED]


def _compare(arguments: Namespace) -> int:
    steps = StepChoice(arguments.per and Per(arguments.per), arguments.step, arguments.skip_steps, arguments.warm_up)
    with showing_progress():
        sources = [own for source in sources_of(arguments) for own in runs_meant_by(source, to_compare=True)]
        traces = traces_to_compare(sources)
        comparisons = compare_runs(traces, arguments.part, steps, MatchBy(arguments.by))
    gate = None if arguments.fail_above is None else gate_of(comparisons, arguments.fail_above)
    for note in dict.fromkeys(note for trace in traces for note in trace.notes):
        warn(note.message_about(note.path))  # runs name their files alike
    if arguments.csv:
        with speaking(ENGLISH):
            write_comparisons_csv(arguments.csv, comparisons, [file for trace in traces for file in trace.files])
    if arguments.json:
        for caution in dict.fromkeys(caution for comparison in comparisons for caution in comparison.cautions):
            warn(caution)
        print_json(json_text(comparisons_document(comparisons, gate)))
    else:
        print_page(comparisons_page(comparisons))
    for reason in gate.reasons if gate else ():
        complain(_(reason))
    return _EXIT_STATUS[gate.status] if gate else 0
