"""The one capture that a path stands for on the command line and in the API: the newest that it holds."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from viewer.core import units
from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind
from viewer.core.readers.archives import is_about_an_archive
from viewer.core.readers.choosing import SEPARATE_RUN, means_sweep, runs_meant
from viewer.core.readers.grouping import captured_at_s
from viewer.core.readers.plan import RunPlan
from viewer.core.readers.scan import Inventory
from viewer.core.storage.paths import exists, status
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source, no_run_in

_EPOCH_NS = 10**18
"""A clock that has come this far tells the date."""
_MOST_NAMED = 3


def scan_for_newest(source: Source) -> Inventory:
    """What the source holds, cut down to its sweep or to one run. A note names the run if there were others."""
    inventory = source.scan()
    if means_sweep(inventory):
        return replace(inventory, runs=())
    runs = runs_meant(inventory)
    newest = _newest(source, inventory.root, runs)
    other_kinds = [note for note in runs[-1].notes if note.what == SEPARATE_RUN and note not in newest.notes]
    newest = replace(newest, notes=(*newest.notes, *other_kinds))
    path = newest.path if len(runs) > 1 or source.only_run else inventory.path
    return replace(inventory, path=path, runs=(newest,), sweep_files=())


def newest_job(source: Source) -> RunPlan:
    """The newest capture of several ranks, or failing that of one. Ranks that left only summaries count."""
    inventory = source.scan(summaries_will_do=True)
    jobs = [*inventory.runs, *inventory.summarised]
    if not jobs:
        raise no_run_in(inventory, N_("it is a tuner sweep, which has no ranks"))
    candidates = [job for job in jobs if len(job.ranks) > 1] or jobs
    newest = _newest(source, inventory.root, candidates)
    what = N_("this capture of a single rank was not read, as the folder holds a job of several")
    passed_over = (Note(NoteKind.ASSUMED, str(job.path), what) for job in jobs if job not in candidates)
    return replace(newest, notes=(*newest.notes, *passed_over))


def notes_on_job(job: RunPlan) -> list[Note]:
    """Those of the scan's notes that bear on a verdict about the whole job."""
    return [note for note in job.notes if note.kind is not NoteKind.SKIPPED or is_about_an_archive(note.what)]


def oldest_first(source: Source, runs: Sequence[RunPlan]) -> list[RunPlan] | None:
    """The runs, oldest first: by times in their names, else clocks, else when written. None if none tells."""
    return _oldest_first(dict.fromkeys(runs, source))


def is_newer(run: Run, other: Run) -> bool | None:
    """Whether it was captured after the other, by the same tests. It may read both, so it may be slow."""
    in_order = _oldest_first({run.plan: run.source, other.plan: other.source})
    return in_order[0] is other.plan if in_order else None


def _oldest_first(runs: Mapping[RunPlan, Source]) -> list[RunPlan] | None:
    for age_s in (_time_in_name_s, lambda run: _time_on_clock_s(runs[run], run), _time_written_s):
        ages_s: dict[RunPlan, float] = {}
        for run in runs:
            if (run_age_s := age_s(run)) is None:
                break
            ages_s[run] = run_age_s
        if len(ages_s) == len(runs) and all(b - a >= 1 for a, b in pairwise(sorted(ages_s.values()))):
            return sorted(runs, key=ages_s.__getitem__)
    return None


def by_age(runs: Sequence[Run]) -> list[Run]:
    """Open runs with the newest last, if they are captures of one kind from one folder; or else as they are."""
    if len(runs) < 2 or len({(run.source, run.plan.producer) for run in runs}) > 1:
        return list(runs)
    run_of = {run.plan: run for run in runs}
    return [run_of[plan] for plan in oldest_first(runs[0].source, list(run_of)) or run_of]


def _newest(source: Source, root: Path, runs: Sequence[RunPlan]) -> RunPlan:
    if len(runs) == 1:
        return runs[0]
    in_order = oldest_first(source, runs)
    *others, newest = in_order or runs
    named = (newest, *others[::-1][:_MOST_NAMED])
    names = [os.path.relpath(run.ranks[0].path if run.path == root else run.path, root) for run in named]
    if in_order:
        template = N_("it holds {count} captures; the newest, {newest}, was read, and not {others}")
    else:
        template = N_("it holds {count} undated captures; the last by name, {newest}, was read, and not {others}")
    what = Message(template, count=len(runs), newest=names[0], others=units.listed(names[1:], len(others)))
    return replace(newest, notes=(Note(NoteKind.ASSUMED, str(root), what), *newest.notes))


def _time_in_name_s(run: RunPlan) -> float | None:
    return captured_at_s(run.ranks[0].path)


def _time_on_clock_s(source: Source, run: RunPlan) -> float | None:
    try:
        parts = Run(replace(run, parts=run.ranks[:1]), source).read_all()
    except InputError:
        return None
    span_ns = parts[0].tasks.span_ns
    return span_ns[0] / 1e9 if span_ns and span_ns[0] > _EPOCH_NS else None


def _time_written_s(run: RunPlan) -> float | None:
    """None if its files have gone since it was opened."""
    return max((status(file).mtime_ns / 1e9 for file in run.files if exists(file)), default=None)
