"""`npuscope export`."""

from argparse import Namespace

from viewer.cli import cluster, tuner
from viewer.cli.inputs import Input
from viewer.cli.terminal import showing_progress, warn
from viewer.core.analysis.analyses import Analyses
from viewer.core.errors import InputError, about
from viewer.core.export.chrome_trace import write_range
from viewer.core.export.kinds import export_of
from viewer.core.model.health_report import HealthReport
from viewer.core.workspace.alignment import Start
from viewer.core.workspace.givens import givens_for
from viewer.core.workspace.trace import Trace


def run(arguments: Namespace) -> int:
    if arguments.what == "collectives":
        return cluster.export(arguments)
    given = Input(arguments)
    if arguments.what == "tuner":
        return tuner.export(arguments, given)
    if arguments.what == "trace":
        return _export_trace(arguments, given)
    part = given.part()
    if arguments.what == "graph-stats" and part.edges is None and part.tables.get(HealthReport) is None:
        raise InputError(given.path, "it records no dependencies, so it has no graph statistics")
    with showing_progress(), about(given.path):
        analyses = Analyses(part)
        givens = givens_for(analyses, arguments.device, dict(arguments.shape))
        notes = export_of(arguments.what, given.trace.run)(analyses, givens, arguments.output, given.trace.files)
    for note in notes or ():
        warn(note.message)
    return 0


def _export_trace(arguments: Namespace, given: Input) -> int:
    from_ns, to_ns = arguments.from_ns, arguments.to_ns
    with showing_progress():
        origin_ns = 0 if from_ns is None and to_ns is None else _zero_of_the_ruler_ns(given.trace)
    analysed = given.trace.analysed(given.part().name)
    if analysed.extent_ns is None:
        raise InputError(given.path, "it has no timings, so it has no timeline to export")
    first_ns, last_ns = analysed.extent_ns
    begin_ns = first_ns if from_ns is None else origin_ns + from_ns
    end_ns = last_ns + 1 if to_ns is None else origin_ns + to_ns
    if begin_ns > last_ns or end_ns <= first_ns:
        first, last = (f"{(time_ns - origin_ns) / 1000:.3f}" for time_ns in analysed.extent_ns)
        raise InputError(given.path, f"the time range is outside {analysed.part.name}, which is {first} to {last} us")
    with showing_progress():
        ranges = [(analysed, (begin_ns, end_ns))]
        notes = write_range(ranges, arguments.output, given.trace.files, include_private=arguments.include_private)
    for note in notes:
        warn(note.message)
    return 0


def _zero_of_the_ruler_ns(trace: Trace) -> int:
    """The start of the parts that the window opens on: all of a small run, or else its first rank."""
    run, first = trace.run, trace.part().name
    names = [name for name in run.part_names if run.is_small or run.plan_of(name) is run.plan_of(first)]
    return Start().time_in([trace.analysed(name) for name in names]) or 0
