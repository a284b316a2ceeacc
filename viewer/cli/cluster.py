"""`npuscope cluster`."""

from argparse import Namespace

from viewer.cli.inputs import one_source_of
from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress, warn
from viewer.core.commands.cluster import cluster_result
from viewer.core.workspace.job import Job, WorkerOptions


def run(arguments: Namespace) -> int:
    with showing_progress():
        cluster = Job.at(one_source_of(arguments)).cluster(WorkerOptions(arguments.workers, arguments.scheduler, warn))
    for note in cluster.notes:
        warn(note.message_about(note.path))  # ranks name their files alike
    print_result(cluster_result(cluster), arguments.json)
    return 0
