"""`npuscope whatif`."""

from argparse import Namespace

from viewer.cli.inputs import one_source_of, read_with_notes
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress, warn
from viewer.core.commands.whatif import job_prediction_result, run_whatif
from viewer.core.whatif.changes import parse_changes
from viewer.core.workspace.job import WorkerOptions
from viewer.core.workspace.job_reading import opened_as_job
from viewer.core.workspace.trace import Trace
from viewer.core.workspace.what_if import what_if_job


def run(arguments: Namespace) -> int:
    with showing_progress():
        opened = opened_as_job(one_source_of(arguments), arguments.part)
    if isinstance(opened, Trace):
        read_with_notes(opened, arguments.part)
        with showing_progress():
            result = run_whatif(opened, arguments.part, vars(arguments))
    else:
        worker_options = WorkerOptions(arguments.workers, arguments.scheduler, warn)
        with showing_progress():
            prediction = what_if_job(opened, parse_changes(vars(arguments)), arguments.only, worker_options)
        for note in prediction.cluster.notes:
            warn(note.message_about(note.path))  # ranks name their files alike
        result = job_prediction_result(prediction)
    print_result(result, arguments.json)
    return 0
