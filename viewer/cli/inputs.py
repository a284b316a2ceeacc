"""Loads what a command's arguments name."""

from argparse import Namespace

from viewer.cli.terminal import showing_progress, warn
from viewer.core.loading import load
from viewer.core.model.trace import Trace


def load_trace(arguments: Namespace) -> Trace:
    """Load notes go to stderr."""
    with showing_progress():
        if arguments.demo:
            from viewer.core.demo.files import load_demo

            trace = load_demo()
        else:
            trace = load(arguments.path, ticks_per_us=arguments.ticks_per_us, use_cache=not arguments.no_cache)
    trace.part(arguments.part)  # an unknown name should be the only message
    for note in trace.notes:
        warn(note.message)
    return trace
