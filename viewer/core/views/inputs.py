"""Finds the files that a saved view shows."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from viewer.core.demo.kinds import Demo
from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.views.format import Measured, SavedInput, SavedView, is_view, read_view
from viewer.core.workspace.source import Source


def sources_in(view: SavedView, file: Path, use_cache: bool) -> tuple[dict[int, Source], list[str]]:
    """The inputs that can be found, by id; and the paths of the others."""
    sources, missing = {}, []
    for own in view.inputs:
        if own.demo:
            sources[own.id] = Source.of_demo(Demo(own.demo))
        elif path := _found(own, file.resolve().parent):
            sources[own.id] = Source(path, use_cache=use_cache)
        else:
            missing.append(own.absolute_path or own.path)
    if not sources:
        raise _missing(file, missing[0])
    return sources, missing


def runs_meant_by(source: Source, *, to_compare: bool = False) -> list[Source]:
    """For the commands that have no window. A view means the run in view, or else the runs that it compares."""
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
        own = sources[saved.input]
        meant.append(replace(own, path=own.path / saved.path, ticks_per_us=rate, cube_cores=cores))
    return meant or list(sources.values())


def _found(saved: SavedInput, folder: Path) -> Path | None:
    """As it lay from the view; else where it was; else right beside the view. Never on another machine's share."""
    name = PureWindowsPath(saved.absolute_path).name  # it splits at either slash
    for way in (saved.path, saved.absolute_path, name):
        is_share = len(PureWindowsPath(way).drive) > len("C:")
        with suppress(OSError):
            if way and not is_share and (folder / way).exists():
                return (folder / way).resolve()
    return None


def _missing(file: Path, path: str) -> InputError:
    cause = N_("what it shows is missing: {path}. Put that beside the view, and open it again")
    return InputError(file, Message(cause, path=path))
