"""Opens what a command's arguments name."""

from argparse import Namespace
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from viewer.cli.terminal import showing_progress, warn
from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.notes import Note, NoteKind
from viewer.core.model.part import Starts
from viewer.core.model.trial_sweep import AnySweep
from viewer.core.workspace.newest import scan_for_newest
from viewer.core.workspace.recognising import is_view
from viewer.core.workspace.source import HAS_CHANGED, Source, sweep_in
from viewer.core.workspace.trace import Trace


def sources_of(arguments: Namespace) -> list[Source]:
    """The sources that the arguments name, for the commands that take several paths."""
    starts = Starts(arguments.iteration_start, arguments.layer_start)
    sources = [
        Source(path, arguments.ticks_per_us, not arguments.no_cache, cube_cores=arguments.cube_cores, starts=starts)
        for path in arguments.paths
    ]
    return [Source.of_demo(), *sources] if arguments.demo else sources


def one_source_of(arguments: Namespace) -> Source:
    if not is_view((source := sources_of(arguments)[0]).path):
        return source
    from viewer.core.views.inputs import runs_meant_by  # slow to import, as a view may hold anything

    return runs_meant_by(source)[0]


def newest_run_in(source: Source) -> Source:
    """The source narrowed to the run that the commands without a window read. A view or a sweep stays as it is."""
    if is_view(source.path) or not (runs := scan_for_newest(source).runs):
        return source
    for note in runs[0].notes:
        if note.kind is NoteKind.ASSUMED:
            warn(note.message)
    return replace(source, only_run=(runs[0].producer, runs[0].path))


def read_with_notes(trace: Trace, part_name: str | None) -> None:
    """Read the chosen part, and print its notes."""
    with showing_progress():
        part = trace.part(part_name)
    for note in trace.run.notes_so_far(None if part_name is None else part.name):
        warn(note.message)


class Input:
    """The one run or sweep that a command is about. Load notes go to stderr."""

    def __init__(self, arguments: Namespace) -> None:
        self._part_name: str | None = arguments.part
        with showing_progress():
            self._source = one_source_of(arguments)
            self._inventory = scan_for_newest(self._source)

    @property
    def path(self) -> Path:
        return self._inventory.path

    @property
    def is_sweep(self) -> bool:
        return not self._inventory.runs

    @cached_property
    def trace(self) -> Trace:
        return Trace(self._source, self._inventory, lazy=True)

    def trace_with_part(self) -> Trace:
        """The trace, once the chosen part is read and its notes are printed."""
        read_with_notes(self.trace, self._part_name)
        return self.trace

    def print_notes(self, only_part: str | None = None) -> None:
        for note in self.trace.run.notes_so_far(only_part):
            warn(note.message)

    def sweep(self) -> AnySweep:
        if self._part_name is not None:
            raise InputError(self.path, N_("it is a tuner sweep, which has no parts"))
        with showing_progress():
            sweep = sweep_in(self._inventory)
        if self._source.has_changed:
            warn(Note(NoteKind.SUSPECT, str(self.path), HAS_CHANGED).message)
        for note in sweep.notes:
            warn(note.message)
        return sweep
