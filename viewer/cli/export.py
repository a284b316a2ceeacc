"""`npuscope export`."""

from argparse import Namespace

from viewer.cli import tuner
from viewer.cli.inputs import Input, one_source_of
from viewer.cli.terminal import showing_progress, warn
from viewer.core.commands.export import export_job_advice, export_of_job, run_export
from viewer.core.errors import InputError
from viewer.core.export.chrome_trace import write_range
from viewer.core.export.kinds import TUNER_CASES
from viewer.core.tables.advice import ADVICE
from viewer.core.tables.registry import JOB_TABLES
from viewer.core.workspace.alignment import Start
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.job_reading import opened_as_job
from viewer.core.workspace.trace import Trace


def run(arguments: Namespace) -> int:
    what, output, part = arguments.what, arguments.output, arguments.part
    worker_options = WorkerOptions(arguments.workers, arguments.scheduler, warn)
    if what == ADVICE.name and isinstance(job := opened_as_job(one_source_of(arguments), part), Job):
        with showing_progress():
            notes = export_job_advice(job, output, arguments.device, dict(arguments.shape), worker_options)
    elif what in JOB_TABLES:
        with showing_progress():
            notes = export_of_job(Job.at(one_source_of(arguments)), what, output, part, worker_options)
    elif what == TUNER_CASES:
        return tuner.export(arguments, Input(arguments))
    elif what == "trace":
        return _export_trace(arguments, Input(arguments))
    else:
        trace = Input(arguments).trace_with_part()
        with showing_progress():
            notes = run_export(trace, what, output, part, arguments.device, dict(arguments.shape))
    for note in notes:
        warn(note)
    return 0


def _export_trace(arguments: Namespace, given: Input) -> int:
    from_ns, to_ns = arguments.from_ns, arguments.to_ns
    with showing_progress():
        origin_ns = 0 if from_ns is None and to_ns is None else _start_of_capture_ns(given.trace)
    analysed = given.trace_with_part().analysed(arguments.part)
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


def _start_of_capture_ns(trace: Trace) -> int:
    """The start of the parts that the window opens on: all of a small run, or else its first rank."""
    run, first = trace.run, trace.part().name
    names = [name for name in run.part_names if run.is_small or run.plan_of(name) is run.plan_of(first)]
    return Start().time_in([trace.analysed(name) for name in names]) or 0
