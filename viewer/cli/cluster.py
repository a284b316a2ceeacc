"""`npuscope cluster`."""

from argparse import Namespace

from viewer.cli.inputs import one_source_of
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress, warn
from viewer.core.commands.cluster import run_cluster
from viewer.core.workspace.job import Job, WorkerOptions


def run(arguments: Namespace) -> int:
    with showing_progress():
        worker_options = WorkerOptions(arguments.workers, arguments.scheduler, warn)
        cluster, result = run_cluster(Job.at(one_source_of(arguments)), worker_options)
    for note in cluster.notes:
        warn(note.message_about(note.path))  # ranks name their files alike
    print_result(result, arguments.json)
    return 0
