"""Decides which ranks and devices were captured together. No file says so, so it goes by numbers and names."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from viewer.core.names import natural_key, shared_depth, time_in_name
from viewer.core.readers.plan import PartPlan, RunPlan
from viewer.core.storage.paths import as_unpacked

MOST_SECONDS_APART = 300
"""The processes of one job start within this of each other. It matters only where they have no ranks."""
_DAYS_APART_S = 26 * 3600
"""No two time zones differ by more."""
_EPOCH_TIME = re.compile(r"\.(1\d{9})(\d{3})\d*\.pt\.trace")
_RANK = re.compile(r"(?<![a-z])rank[-_ ]?(\d{1,9})", re.IGNORECASE)
_ONE_PROCESS = re.compile(r"PROF_.*|.*_ascend_(pt|ms)|rank[-_]?\d+")
"""Folders that hold one process's output, never a whole job's."""

_Plans = Sequence[PartPlan]


def rank_in_words(name: str) -> int | None:
    """The 3 of `worker_rank-3.json`."""
    match = _RANK.search(name)
    return int(match[1]) if match else None


def is_named_for_one_process(name: str) -> bool:
    """Whether a folder so named holds the output of one rank."""
    return bool(_ONE_PROCESS.fullmatch(name))


def captured_at_s(path: Path) -> float | None:
    """The time that a tool wrote into the name of this file or of a folder just above it. Its zone is unknown."""
    for name in reversed(path.parts[-2:]):
        if match := _EPOCH_TIME.search(name):
            return int(match[1]) + int(match[2]) / 1000
        if time := time_in_name(name):
            return time.timestamp()
    return None


def group_into_runs(producer: str, plans: _Plans) -> list[RunPlan]:
    """Oldest first where names tell the time, and otherwise by name."""
    groups = _split_as_unpacked(plans) if plans else []
    folders = [Path(*group[0].path.parts[: shared_depth([plan.path for plan in group])]) for group in groups]
    sharing = Counter(folders)
    runs = [
        RunPlan(
            producer,
            folder if sharing[folder] == 1 else min(group, key=lambda plan: _rank(plan) or 0).path,
            tuple(group),
        )
        for folder, group in zip(folders, groups, strict=True)
    ]
    return sorted(runs, key=lambda run: (captured_at_s(run.parts[0].path) or 0, natural_key(str(run.path))))


def _rank(plan: PartPlan) -> int | None:
    """A folder called `rank3` is enough to tell ranks from runs, though no part is named by it."""
    return rank_in_words(plan.path.name) if plan.rank is None and plan.path not in plan.files else plan.rank


def _seat(plan: PartPlan) -> tuple[int | None, int | None]:
    """What no two plans of one run share."""
    rank = _rank(plan)
    return rank, plan.device if rank == plan.rank else None


def _split_as_unpacked(plans: _Plans) -> list[_Plans]:
    """A packed rank counts as lying where its archive does."""
    if all(plan.path_as_unpacked == plan.path for plan in plans):  # quick, as nearly always
        return _split(plans)
    originals = {
        replace(plan, path=plan.path_as_unpacked, files=tuple(map(as_unpacked, plan.files))): plan for plan in plans
    }
    return [[originals[plan] for plan in group] for group in _split(list(originals))]


def _split(plans: _Plans) -> list[_Plans]:
    """By folder for as long as that tells them apart, as in `control/node0/rank3` and `test/node0/rank3`."""
    if len(by_day := _split_by_days(plans)) > 1:
        return [run for group in by_day for run in _split(group)]
    if _are_one_job(plans):
        return [plans]
    homes = [_job_folder(plan) for plan in plans]
    depth = shared_depth(homes)
    by_folder: dict[tuple[str, ...], list[PartPlan]] = {}
    for plan, home in zip(plans, homes, strict=True):
        by_folder.setdefault(home.parts[: depth + 1], []).append(plan)
    if len(by_folder) > 1:
        return [run for group in by_folder.values() for run in _split(group)]
    ranked = [plan for plan in plans if _rank(plan) is not None]
    others = [plan for plan in plans if _rank(plan) is None]
    return [run for group in (ranked, others) if group for run in _split_neighbours(group)]


def _split_by_days(plans: _Plans) -> list[_Plans]:
    """Ranks that were captured days apart are no job, though their numbers may fit together."""
    times_s = {plan: time_s for plan in plans if (time_s := captured_at_s(plan.path)) is not None}
    if len(times_s) < len(plans):
        return [plans]
    starts_s = [later for earlier, later in pairwise(sorted(times_s.values())) if later - earlier > _DAYS_APART_S]
    by_day: dict[int, list[PartPlan]] = {}
    for plan in plans:
        by_day.setdefault(bisect(starts_s, times_s[plan]), []).append(plan)
    return list(by_day.values())


def _job_folder(plan: PartPlan) -> Path:
    return next((up for up in plan.path.parents if not is_named_for_one_process(up.name)), plan.path)


def _unpacked_job_folder(plan: PartPlan) -> Path:
    return _job_folder(replace(plan, path=plan.path_as_unpacked))


def _split_neighbours(plans: _Plans) -> list[_Plans]:
    """Captures that went to one folder part at the longest pauses between them."""
    timed = [(time_s, plan) for plan in plans if (time_s := captured_at_s(plan.path)) is not None]
    repeats = set(Counter(map(_seat, plans)).values())
    has_every_rank_each_time = _rank(plans[0]) is not None and len(repeats) == 1
    if len(timed) < len(plans) or has_every_rank_each_time:
        return _split_by_repeats(plans)
    runs: list[_Plans] = []
    pending = [sorted(timed, key=lambda entry: entry[0])]
    while pending:
        stretch = pending.pop()
        group = [plan for _, plan in stretch]
        pauses_s = [later[0] - earlier[0] for earlier, later in pairwise(stretch)]
        if _are_one_job(group) or not any(pauses_s):
            runs += _split_by_repeats(group)
        else:
            cut = pauses_s.index(max(pauses_s)) + 1
            pending += [stretch[:cut], stretch[cut:]]
    return runs


def _split_by_repeats(plans: _Plans) -> list[_Plans]:
    """The first of each rank, by time or else by name, goes to the first run; the second to the second."""
    if _are_one_job(plans):
        return [plans]
    if _rank(plans[0]) is None:
        return [[plan] for plan in plans]
    runs: dict[int, list[PartPlan]] = {}
    seen: Counter[tuple[int | None, int | None]] = Counter()
    for plan in sorted(plans, key=lambda plan: (captured_at_s(plan.path) or 0, natural_key(str(plan.path)))):
        runs.setdefault(seen[_seat(plan)], []).append(plan)
        seen[_seat(plan)] += 1
    return list(runs.values())


def _are_one_job(plans: _Plans) -> bool:
    if len(plans) == 1:
        return True
    depths_of_files = {len(plan.path.parts) for plan in plans if plan.path in plan.files}
    if len(set(map(_seat, plans))) < len(plans) or len(depths_of_files) > 1:
        return False
    if all(_rank(plan) is not None for plan in plans):
        return True
    if any(_rank(plan) is not None or plan.device is None or plan.has_rival for plan in plans):
        return False
    if all(plan.path == plans[0].path.parent / f"device_{plan.device}" for plan in plans):
        return True
    times_s = [time_s for plan in plans if (time_s := captured_at_s(plan.path)) is not None]
    are_neighbours = len({_job_folder(plan) for plan in plans}) == 1
    return are_neighbours and len(times_s) == len(plans) and max(times_s) - min(times_s) <= MOST_SECONDS_APART


def with_summarised_ranks(producer: str, runs: Sequence[RunPlan], summarised: _Plans) -> list[RunPlan]:
    """Each joins the run that it would be part of if it had tasks. Those of no run make runs that have no parts."""
    ranked = [plan for plan in summarised if plan.rank is not None]
    with_tasks = [plan for run in runs for plan in run.parts if plan.rank is not None]
    jobs = [list(job) for job in _split_as_unpacked([*with_tasks, *ranked])] if ranked else []
    by_folder: dict[Path, list[PartPlan]] = {}
    for plan in (plan for plan in summarised if plan.rank is None):
        by_folder.setdefault(_unpacked_job_folder(plan), []).append(plan)
    for folder, plans in by_folder.items():
        neighbours = [run.parts[0] for run in runs if _unpacked_job_folder(run.parts[0]) == folder]
        jobs.append(neighbours + plans if len(neighbours) == 1 else plans)

    joined, place_of = list(runs), {plan: place for place, run in enumerate(runs) for plan in run.parts}
    for job in jobs:
        extra = tuple(plan for plan in job if plan not in place_of)
        if (place := next((place_of[plan] for plan in job if plan in place_of), None)) is not None:
            joined[place] = replace(joined[place], summarised=joined[place].summarised + extra)
        else:
            folder = Path(*extra[0].path.parts[: shared_depth([plan.path for plan in extra])])
            joined.append(RunPlan(producer, folder, (), summarised=extra))
    return joined
