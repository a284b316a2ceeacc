"""`npuscope export`."""

from argparse import Namespace

from viewer.cli import cluster, tuner
from viewer.cli.inputs import Input
from viewer.cli.terminal import showing_progress, warn
from viewer.core.analysis.analyses import Analyses
from viewer.core.errors import InputError, about
from viewer.core.export.kinds import EXPORTS
from viewer.core.model.health_report import HealthReport
from viewer.core.workspace.givens import givens_for


def run(arguments: Namespace) -> int:
    if arguments.what == "collectives":
        return cluster.export(arguments)
    given = Input(arguments)
    if arguments.what == "tuner":
        return tuner.export(arguments, given)
    part = given.part()
    if arguments.what == "graph-stats" and part.edges is None and part.tables.get(HealthReport) is None:
        raise InputError(given.path, "it records no dependencies, so it has no graph statistics")
    with showing_progress(), about(given.path):
        analyses = Analyses(part)
        givens = givens_for(analyses, arguments.device, dict(arguments.shape))
        notes = EXPORTS[arguments.what](analyses, givens, arguments.output, given.trace.files)
    for note in notes or ():
        warn(note.message)
    return 0
