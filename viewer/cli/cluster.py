"""`npuscope cluster` and `npuscope export collectives`."""

from argparse import Namespace

from viewer.cli.inputs import one_source_of
from viewer.cli.pages import print_page
from viewer.cli.terminal import print_json, showing_progress, warn
from viewer.core.cluster.cluster import Cluster
from viewer.core.errors import about
from viewer.core.export.cluster import cluster_document, write_collectives
from viewer.core.export.writer import json_text
from viewer.core.pages.cluster import cluster_page
from viewer.core.workspace.job import Helpers, Job


def run(arguments: Namespace) -> int:
    _job, cluster = _summarised(arguments)
    if arguments.json:
        print_json(json_text(cluster_document(cluster)))
    else:
        print_page(cluster_page(cluster))
    return 0


def export(arguments: Namespace) -> int:
    job, cluster = _summarised(arguments)
    with showing_progress(), about(job.source.path):
        write_collectives(cluster, arguments.output, job.plan.files, arguments.part)
    return 0


def _summarised(arguments: Namespace) -> tuple[Job, Cluster]:
    with showing_progress():
        job = Job.at(one_source_of(arguments))
        cluster = job.cluster(Helpers(arguments.workers, arguments.scheduler, warn))
    for note in cluster.notes:
        warn(note.message_about(note.path))  # ranks name their files alike
    return job, cluster
