"""From what a command or a script names to the sides of a comparison."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.compare.side import Side
from viewer.core.compare.timing import Per, Timing, are_steps_comparable
from viewer.core.errors import NpuscopeError, all_causes
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note
from viewer.core.names import labels_of
from viewer.core.readers.choosing import SEPARATE_RUN, means_sweep, runs_meant
from viewer.core.readers.scan import Inventory
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.newest import oldest_first, scan_for_newest
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source, no_run_in
from viewer.core.workspace.trace import Trace

Item = TypeVar("Item")
_A_SWEEP = N_("it is a tuner sweep, and only traces can be compared")


@dataclass(frozen=True)
class StepChoice:
    per: Per | None = None
    """By default steps are compared if every run has them."""
    only: Sequence[int] = ()
    """One step for all sides, or one for each."""
    skipped: Collection[int] = ()
    warm_up: int | None = None
    """How many of each run's first steps to leave out. By default, those that look like a warm-up."""

    @property
    def is_about_steps(self) -> bool:
        return bool(self.only or self.skipped or self.warm_up)


@dataclass(frozen=True)
class SideChoice:
    """What was asked for as one side. Nothing of it need have been read."""

    trace: Trace
    label: str
    """The run's."""
    part: str | None
    step: int | None


class IncomparableError(NpuscopeError):
    """A capture lacks what any comparison needs."""


def traces_to_compare(runs: Sequence[Source | Trace]) -> list[Trace]:
    """A lone folder stands for all of its runs. Among several, each stands for its newest."""
    if len(runs) == 1 and isinstance(runs[0], Source):
        return traces_in(runs[0])
    return [run if isinstance(run, Trace) else _trace_of(run, scan_for_newest(run)) for run in runs]


def _trace_of(source: Source, inventory: Inventory) -> Trace:
    if not inventory.runs:
        raise no_run_in(inventory, _A_SWEEP)
    return Trace(source, inventory, lazy=True)


def traces_in(source: Source) -> list[Trace]:
    """The runs of a file or folder, oldest first."""
    inventory = source.scan()
    if means_sweep(inventory):
        raise no_run_in(inventory, _A_SWEEP)
    runs = runs_meant(inventory)
    in_order = oldest_first(source, runs) if len(runs) > 1 else None
    return [Trace(source, replace(inventory, runs=(run,)), lazy=True) for run in in_order or runs]


def side_choices(traces: Sequence[Trace], parts: Sequence[str], steps: StepChoice) -> list[SideChoice]:
    """One run, part or step stands for every side. Several of any of them give one to each side."""
    count = max(len(traces), len(parts), len(steps.only))
    if not traces:
        raise NpuscopeError(N_("there is no run to compare"))
    if count < 2:
        raise NpuscopeError(all_causes(N_("there is only one run to compare"), _how_to_get_two(traces[0])))
    runs, only = _one_each(traces, count, Message("runs")), _one_each(steps.only or [None], count, Message("steps"))
    names = _one_each(parts or [None], count, Message("parts"))
    paths = list(dict.fromkeys(trace.run.plan.path for trace in runs))
    label_of_path = dict(zip(paths, labels_of(paths), strict=True))
    labels = [label_of_path[trace.run.plan.path] for trace in runs]
    return [SideChoice(*choice) for choice in zip(runs, labels, names, only, strict=True)]


def chosen_sides(choices: Sequence[SideChoice], steps: StepChoice) -> list[Side]:
    analysed, only = [choice.trace.analysed(choice.part) for choice in choices], [choice.step for choice in choices]
    labels = labels_of_sides([choice.label for choice in choices], analysed, only)
    timings = [timing_of(part, label) for part, label in zip(analysed, labels, strict=True)]
    if steps.per is Per.RUN and steps.is_about_steps:
        raise NpuscopeError(N_("steps cannot be chosen or left out where whole runs are compared"))
    if steps.per is Per.STEP or steps.is_about_steps or (steps.per is None and are_steps_comparable(timings)):
        timings = [_per_step(*side, steps) for side in zip(timings, labels, only, strict=True)]
        if unknown := [step for step in steps.skipped if not any(step in timing.steps for timing in timings)]:
            raise NpuscopeError(Message("no run has a step {step} to leave out", step=unknown[0]))
    return [side_of(*side) for side in zip(analysed, labels, timings, strict=True)]


def _how_to_get_two(trace: Trace) -> str:
    if any(note.what == SEPARATE_RUN for note in trace.run.plan.notes):
        name = trace.run.plan.path.name
        return Message("the folder's other runs are not of the same kind as {run}, so name each run", run=name)
    if len(names := trace.part_names) > 1:
        return Message("name a second, or two of its parts, such as {one} and {other}", one=names[0], other=names[1])
    return N_("name a second, or two of its parts or steps")


def timing_of(analysed: AnalysedPart, label: str) -> Timing:
    timing = timing_if_any(analysed.run, analysed.analyses)
    if timing is None:
        raise IncomparableError(Message("{run} has no timed tasks, so there is nothing to compare", run=label))
    return timing


def timing_if_any(run: Run, analyses: Analyses) -> Timing | None:
    timing = Timing.of(analyses)
    is_damaged = any(note.kind.loses_data for note in _notes_on(run, analyses.part.name))
    return replace(timing, is_known=False) if timing and is_damaged else timing


def side_of(analysed: AnalysedPart, label: str, timing: Timing) -> Side:
    return Side(label, analysed.analyses, timing, lambda: analysed.report, _notes_on(analysed.run, analysed.part.name))


def _notes_on(run: Run, part: str) -> list[Note]:
    """Without those on the run's other parts."""
    of_others = {*run.losses()} - {*run.losses(part)}
    return [note for note in run.notes_so_far(part) if note not in of_others]


def _one_each(items: Sequence[Item], count: int, noun: Message) -> Sequence[Item]:
    if len(items) not in (1, count):
        message = Message(
            "{given} {things} were given for {count} sides; give one for all, or one for each",
            given=len(items),
            things=noun,
            count=count,
        )
        raise NpuscopeError(message)
    return [items[0]] * count if len(items) == 1 else items


def _per_step(timing: Timing, label: str, only: int | None, steps: StepChoice) -> Timing:
    if not timing.steps:
        raise NpuscopeError(Message("{run} has no steps, so only whole runs can be compared", run=label))
    if only is not None and only not in timing.steps:
        known = units.listed([str(step) for step in timing.steps][:12], len(timing.steps))
        raise NpuscopeError(
            Message("{run}: there is no step {step}; it has {steps}", run=label, step=only, steps=known)
        )
    if only is not None:
        return timing.only(only)
    timing = timing.per_step({*steps.skipped, *list(timing.steps)[: steps.warm_up or 0]}, steps.warm_up is None)
    if not timing.kept_steps:
        raise NpuscopeError(Message("every step of {run} was left out", run=label))
    return timing


def labels_of_sides(
    run_labels: Sequence[str], analysed: Sequence[AnalysedPart], steps: Sequence[int | None]
) -> list[str]:
    """Whatever tells the sides apart: the run, the part, the step, and failing those a number."""
    has_several_parts = len({part.part.name for part in analysed}) > 1
    labels, uses = [], Counter[str]()
    for label, side, step in zip(run_labels, analysed, steps, strict=True):
        if has_several_parts and len(side.run.part_names) > 1:
            label += f" {side.part.name}"
        if len(set(steps)) > 1 and step is not None:
            label += f" step {step}"
        uses[label] += 1
        labels.append(label if uses[label] == 1 else f"{label} ({uses[label]})")
    return labels
