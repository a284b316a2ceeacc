"""Finds the files that a saved view shows, and tells whether they have changed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path, PureWindowsPath

from viewer.core.demo.kinds import Demo
from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.storage.mounts import is_attached
from viewer.core.storage.paths import exists, real
from viewer.core.storage.ssh.address import address_in
from viewer.core.storage.ssh.questions import ask_to_connect
from viewer.core.views.format import Measured, SavedInput, SavedView, read_view
from viewer.core.views.naming import path_below
from viewer.core.views.sending import path_at
from viewer.core.workspace.fingerprint import file_digest, joint_digest, sampled_fingerprint
from viewer.core.workspace.recognising import is_view
from viewer.core.workspace.run import Run
from viewer.core.workspace.source import Source, sweep_in


def sources_in(view: SavedView, file: Path, use_cache: bool) -> tuple[dict[int, Source], list[str]]:
    """The inputs that can be found, by id; and the paths of the others."""
    sources, missing = {}, []
    for saved in view.inputs:
        if saved.demo:
            sources[saved.id] = Source.of_demo(Demo(saved.demo))
        elif path := _found(saved, real(file).parent):
            sources[saved.id] = Source(path, use_cache=use_cache)
        else:
            missing.append(saved.absolute_path or saved.path or saved.name)
    if not sources:
        raise _missing(file, missing[0])
    return sources, missing


def runs_meant_by(source: Source, *, to_compare: bool = False) -> list[Source]:
    """The runs meant where there is no window. A view means the run in view, or else the runs that it compares."""
    if not is_view(source.path):
        return [source]
    view = read_view(source.path)
    sources, missing = sources_in(view, source.path, source.use_cache)
    if to_compare and view.comparison:
        wanted = [view.comparison.base.of.run, view.comparison.new.of.run]
    else:
        wanted = [view.current.run] if view.current and not to_compare else [run.id for run in view.runs]
    saved_sources, meant = {run.id: run.source for run in view.runs}, []
    for saved in map(saved_sources.get, dict.fromkeys(wanted)):
        if not isinstance(saved, Measured):
            raise InputError(source.path, N_("it shows a prediction, which only the window and a report can open"))
        if saved.input not in sources:
            raise _missing(source.path, next(iter(missing), saved.path))
        rate, cores = source.ticks_per_us or saved.ticks_per_us, source.cube_cores or saved.cube_cores
        starts = source.starts.or_else(saved.iteration_start, saved.layer_start)
        found = replace(sources[saved.input], ticks_per_us=rate, cube_cores=cores, starts=starts)
        run = run_named_by(saved, [Run(plan, found) for plan in found.scan().runs])
        if run is None:
            raise _missing(source.path, str(found.path / (saved.path or saved.first_rank)))
        only_run = run.plan.producer, run.plan.path
        meant.append(replace(found, only_run=only_run, has_changed=has_run_changed(saved, run)))
    return meant or _sweeps_or_job(view, list(sources.values()))


def _sweeps_or_job(view: SavedView, sources: list[Source]) -> list[Source]:
    """The inputs of a view that has no runs."""
    inventories = {source: source.scan(summaries_will_do=True) for source in sources}
    of_sweep = [inventory for inventory in inventories.values() if inventory.sweep_files]
    is_other_sweep = bool(of_sweep) and has_sweep_changed(view, sweep_in(*of_sweep).files)
    return [
        replace(source, has_changed=is_other_sweep)
        if inventory.sweep_files
        else replace(
            source, has_changed=any(has_job_changed(view, Run(job, source)) for job in inventory.summarised[:1])
        )
        for source, inventory in inventories.items()
    ]


def run_named_by(saved: Measured, runs: Sequence[Run]) -> Run | None:
    """Among the runs of its input. A run's own path is the folder's while it is alone there, so that may differ."""
    alike = [run for run in runs if run.plan.producer == saved.producer]
    inside = saved.first_rank or saved.path

    def has_its_rank(run: Run) -> bool:
        return any(Path(path_below(run.source, plan.path)).is_relative_to(inside) for plan in run.plan.parts)

    candidates = chain(
        (run for run in alike if path_below(run.source, run.plan.path) == saved.path),
        (run for run in alike if inside and has_its_rank(run)),
        (run for run in alike if saved.fingerprint and saved.fingerprint == sampled_fingerprint(run.plan.files)),
    )
    return next(candidates, None)


def has_run_changed(saved: Measured, run: Run) -> bool:
    return _differs(run, saved.digest, saved.fingerprint)


def has_job_changed(view: SavedView, job: Run) -> bool:
    return _differs(job, view.job_digest, view.job_fingerprint)


def has_sweep_changed(view: SavedView, files: Sequence[str]) -> bool:
    if view.sweep_digest:
        return view.sweep_digest != joint_digest(file_digest(Path(file)) for file in files)
    return view.sweep_fingerprint not in ("", sampled_fingerprint(map(Path, files)))


def _differs(run: Run, digest: str, fingerprint: str) -> bool:
    if digest:
        return run.whole_digest() not in ("", digest)
    return bool(fingerprint) and fingerprint != sampled_fingerprint(run.plan.files)


def _found(saved: SavedInput, folder: Path) -> Path | None:
    """As it lay from the view; else where it was; else right beside the view. Never on another machine's share.

    A server that the user has not named since npuscope started is used only if they agree.
    """
    name = PureWindowsPath(saved.name or saved.absolute_path).name  # it splits at either slash
    where_it_was = saved.absolute_path or path_at(saved.place)
    if address := address_in(Path(where_it_was)):
        if not is_attached(address):
            ask_to_connect(address)
        return address.as_path
    for way in (saved.path, where_it_was, name):
        is_share = len(PureWindowsPath(way).drive) > len("C:")
        with suppress(OSError, InputError):
            if way and not is_share and exists(path := real(folder / way)):
                return path
    return None


def _missing(file: Path, path: str) -> InputError:
    cause = N_("what it shows is missing: {path}. Put that beside the view, and open it again")
    return InputError(file, Message(cause, path=path))
