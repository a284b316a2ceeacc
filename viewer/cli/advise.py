"""`npuscope advise`."""

from argparse import Namespace

from viewer.cli.inputs import one_source_of, read_with_notes
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress, warn
from viewer.core.commands.advise import advised_job, job_advice_result, run_advise
from viewer.core.workspace.job import WorkerOptions
from viewer.core.workspace.job_reading import opened_as_job
from viewer.core.workspace.trace import Trace


def run(arguments: Namespace) -> int:
    device, shapes = arguments.device, dict(arguments.shape)
    with showing_progress():
        opened = opened_as_job(one_source_of(arguments), arguments.part)
    if isinstance(opened, Trace):
        read_with_notes(opened, arguments.part)
        with showing_progress():
            result = run_advise(opened, arguments.part, device, shapes)
    else:
        with showing_progress():
            advised = advised_job(opened, device, shapes, WorkerOptions(arguments.workers, arguments.scheduler, warn))
        for note in advised.report.cluster.notes:
            warn(note.message_about(note.path))  # ranks name their files alike
        result = job_advice_result(advised)
    print_result(result, arguments.json)
    return 0
