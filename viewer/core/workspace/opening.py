"""The slow half of opening: from paths to runs and analysed parts. It touches no workspace, so any thread may do it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from viewer.core.errors import InputError, explained
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.model.trial_sweep import AnySweep, SearchProgress, TrialSweep
from viewer.core.readers.grouping import captured_at_s
from viewer.core.readers.scan import Inventory
from viewer.core.readers.sweeps.trials import read_trials, search_progress
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job import Job
from viewer.core.workspace.newest import scan_for_newest
from viewer.core.workspace.previews import offer_preview
from viewer.core.workspace.run import SMALL_BYTES, Run
from viewer.core.workspace.source import Source, sweep_in

MOST_RUNS_SHOWN = 8

PartGroup = tuple[AnalysedPart, ...]
"""Parts of one run that were read together, and that come onto the timeline and leave it together."""


@dataclass(eq=False)
class Opened:
    sources: Sequence[Source] = ()
    """Those that the user asked for, and that opened."""
    refusals: list[InputError] = field(default_factory=list)
    """Why the others did not."""
    runs: list[Run] = field(default_factory=list)
    part_groups: list[PartGroup] = field(default_factory=list)
    """The first is the one to look at."""
    lone_job: Job | None = None
    sweep: AnySweep | None = None
    sweep_sources: tuple[Source, ...] = ()
    unread: dict[Source, tuple[Path, ...]] = field(default_factory=dict)
    """For each source that was looked at, the files in it that nothing reads."""
    problems: list[str] = field(default_factory=list)
    """With what was found in a folder beside things that did open."""


def open_sources(sources: Sequence[Source], joining: Sequence[Source] = ()) -> Opened:
    """Open the sources, and raise if none yields anything. Any sweep files join those of the `joining` sources."""
    opened, inventories = Opened(), {}
    for source in dict.fromkeys(sources):
        try:
            inventory = source.scan(summaries_will_do=True)
            _add_runs(opened, source, inventory)
            _add_lone_job(opened, source, inventory)
        except InputError as error:
            opened.refusals.append(error)
        else:
            inventories[source] = inventory
    if opened.refusals and not inventories:
        raise opened.refusals[0]
    opened.sources = list(inventories)
    opened.unread = {source: inventory.unread for source, inventory in inventories.items()}
    with_sweeps = {source: inventory for source, inventory in inventories.items() if inventory.sweep_files}
    if with_sweeps:
        joined = {source: source.scan() for source in joining}
        if any(inventory.trials_file for inventory in (*joined.values(), *with_sweeps.values())):
            joined = {}  # trials mix with nothing, so the new sweep takes the place of the open one
        _add_sweep(opened, joined | with_sweeps, list(with_sweeps.values()))
    return opened


def open_captures(sources: Sequence[Source]) -> Opened:
    """The one run that each source stands for, and nothing else that it holds. The last is the one to look at."""
    runs = []
    for source in sources:
        if not (plans := scan_for_newest(source).runs):
            raise InputError(source.path, N_("it holds no capture"))
        runs.append(Run(plans[0], source))
    return Opened(runs=runs, part_groups=[read_part_group(run) for run in reversed(runs)])


def reopen_sweep(sources: Sequence[Source]) -> Opened:
    inventories = [source.scan() for source in sources]
    if not any(inventory.sweep_files for inventory in inventories):
        raise InputError(sources[0].path, N_("it holds no tuner sweep any more"))
    return Opened(sweep=sweep_in(*inventories), sweep_sources=tuple(sources))


def as_it_is_now(trials: TrialSweep) -> TrialSweep:
    """A search, read again if it has grown, ended or resumed. Otherwise it is the same object.

    If its file can no longer be read, it keeps its trials, counts as ended, and has a note of the cause.
    """
    try:
        return trials if search_progress(trials.file) == trials.progress else read_trials(trials.file, NoteLog())
    except InputError as error:
        if trials.progress == SearchProgress():
            return trials
        what = Message("these are the trials as last read. {error}", error=explained(error))
        note = Note(NoteKind.CUT_SHORT, str(trials.file), what)
        return replace(trials, progress=SearchProgress(), notes=(*trials.notes, note))


def reopen_run(run: Run, names: Sequence[str], known_files: Collection[str], source: Source) -> Opened:
    """The run as its files are now, with these parts read. After it come runs that are new in its folder."""
    inventory = source.scan()
    found = [Run(plan, source) for plan in inventory.runs]
    overlaps = [len(set(run.files).intersection(other.files)) for other in found]
    if not any(overlaps):  # a new capture has taken its place
        overlaps = [
            int((other.plan.producer, other.plan.path) == (run.plan.producer, run.plan.path)) for other in found
        ]
    if not any(overlaps):
        raise InputError(run.plan.path, N_("this run is no longer there"))
    again = Run(found.pop(overlaps.index(max(overlaps))).plan, source, run.key)
    still_there = [] if again.is_small else [name for name in names if name in again.part_names]
    one_name_per_plan = {again.plan_of(name): name for name in still_there}
    part_groups = [read_part_group(again, name) for name in one_name_per_plan.values()] or [read_part_group(again)]
    new_runs = [other for other in found if not any(file in known_files for file in other.files)]
    return Opened(runs=[again, *new_runs], part_groups=part_groups, unread={source: inventory.unread})


def read_part_group(run: Run, name: str | None = None) -> PartGroup:
    """The part group with that part in it, or else the one that the run opens on."""
    expected = run.part_names
    parts = run.read_first() if name is None or run.is_small else run.read_named(name)
    if name is not None and name not in (*expected, *run.part_names):
        raise run.no_such_part(name)
    first = run.plan_of(parts[0].name)
    offer_preview(run, first, [part for part in parts if run.plan_of(part.name) is first])
    for plan in dict.fromkeys(run.plan_of(part.name) for part in parts):
        run.take_digests(plan)
    return tuple(AnalysedPart(run, part).prepared() for part in parts)


def part_named(part_group: PartGroup, name: str | None) -> AnalysedPart:
    """The part of this name, or else the first, as when `rank3` turned out to be `rank3-device0` and more."""
    return next((part for part in part_group if part.part.name == name), part_group[0])


def _add_runs(opened: Opened, source: Source, inventory: Inventory) -> None:
    seen_files = {frozenset(run.files) for run in opened.runs}  # two paths may be files of one run
    runs = [Run(plan, source) for plan in inventory.runs]
    runs = [run for run in runs if frozenset(run.files) not in seen_files]
    try:
        opened.part_groups += _first_part_groups(runs, opened.problems)
    except InputError as error:
        if not inventory.sweep_files:
            raise
        opened.problems.append(explained(error))
    else:
        opened.runs += runs


def _add_lone_job(opened: Opened, source: Source, inventory: Inventory) -> None:
    """Beside runs, such ranks have a load note."""
    for plan in () if inventory.runs else inventory.summarised:
        if opened.lone_job:
            cause = N_("only one job of summaries is open at a time; open it by itself")
            opened.problems.append(explained(InputError(plan.path, cause)))
        opened.lone_job = opened.lone_job or Job(plan, source)


def _first_part_groups(runs: list[Run], problems: list[str]) -> list[PartGroup]:
    """Of one folder's runs: all if they are few and small, or else one. The newest leads, where names tell."""
    if all(captured_at_s(run.plan.parts[0].path) for run in runs):
        runs = runs[::-1]
    are_light = len(runs) <= MOST_RUNS_SHOWN and sum(run.text_bytes for run in runs) <= SMALL_BYTES
    part_groups, failures = [], []
    for run in runs:
        try:
            part_groups.append(read_part_group(run))
        except InputError as error:
            failures.append(error)
        if part_groups and not are_light:
            break
    if failures and not part_groups:
        raise failures[0]
    problems += map(explained, failures)
    return part_groups


def _add_sweep(opened: Opened, inventories: dict[Source, Inventory], asked_for: list[Inventory]) -> None:
    try:
        opened.sweep, opened.sweep_sources = sweep_in(*inventories.values()), tuple(inventories)
    except InputError as error:
        if not opened.part_groups:
            raise
        if all(inventory.runs for inventory in asked_for):  # it only happened to lie in a run's folder
            opened.problems.append(explained(error))
        else:
            opened.refusals.append(error)
