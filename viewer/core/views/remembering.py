"""Keeps a view of whatever the user leaves, and brings it back when the same paths are opened again."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from viewer.core import units
from viewer.core.errors import InputError, explained
from viewer.core.messages import Message, _
from viewer.core.storage.paths import real
from viewer.core.views.capturing import ViewCapture, open_sources_of
from viewer.core.views.format import SUFFIX, VERSION, read_view, write_view
from viewer.core.views.mark_list import is_below
from viewer.core.views.mark_store import MarkStore
from viewer.core.views.restoring import Restored, Restoring, open_view
from viewer.core.views.view_position import ViewPosition
from viewer.core.workspace.opening import open_sources
from viewer.core.workspace.recognising import is_view
from viewer.core.workspace.source import Source
from viewer.core.workspace.workspace import Workspace

_MOST_NAMED = 3


def remember(workspace: Workspace, view_position: ViewPosition, folder: Path) -> None:
    """A view of all that is open, and one of each path that is on the timeline, as either may be opened next.

    It holds no marks, as the next window to close would write over them. `MarkStore` keeps those.
    """
    sources = [source for source in open_sources_of(workspace) if not source.demo]
    for some in dict.fromkeys([tuple(sources), *((source,) for source in sources)]):
        view = ViewCapture(workspace, replace(view_position, marks=[]), some).view
        if view.current:
            folder.mkdir(parents=True, exist_ok=True)
            write_view(_file_for(some, folder, VERSION), view, inputs=())


def open_as_left(sources: Sequence[Source], folder: Path | None) -> Restored:
    """A saved view; or else these inputs, as the views in `folder` say that they were left."""
    if views := [source for source in sources if is_view(source.path)]:
        if len(sources) > 1:
            raise InputError(views[0].path, Message("a saved view opens by itself; add other runs afterwards"))
        return open_view(read_view(views[0].path), views[0].path, views[0].use_cache)
    opened = open_sources(sources)
    files = [_file_for(sources, folder, version) for version in range(VERSION, 0, -1)] if folder else []
    if folder is None or not (file := next(filter(Path.exists, files), None)):
        return Restored(opened)
    try:
        view = read_view(file)
    except InputError as error:
        return Restored(opened, remarks=[_(explained(error))])
    by_path = {str(real(source.path)): source for source in sources}
    by_id = {saved.id: by_path[saved.absolute_path] for saved in view.inputs if saved.absolute_path in by_path}
    restoring = Restoring(msgspec.structs.replace(view, marks=[]), by_id, opened)
    # A new capture in the old one's place has another clock, so only what goes by names still holds.
    restored = restoring.restored(others := restoring.unnamed_runs, keeps_times=restoring.has_same_clock)
    marks = () if restoring.has_same_clock else MarkStore(folder).read()[0].values()
    if any(is_below(mark, source.path) for mark in marks for source in sources):
        restored.remarks.append(_("Timeline > All Stored Marks lists the marks of the earlier capture."))
    if others:
        names = units.listed([run.plan.path.name for run in others[-_MOST_NAMED:]], len(others))
        restored.remarks.append(_("Also in the folder: {runs}.").format(runs=_(names)))
    return restored


def _file_for(sources: Sequence[Source], folder: Path, version: int) -> Path:
    """Its name has the version, so that an older npuscope never overwrites what a newer one remembered."""
    paths = sorted({os.fsencode(real(source.path)) for source in sources})
    digest = hashlib.sha256(b"\0".join(paths)).hexdigest()[:24]
    return folder / f"{digest}-v{version}{SUFFIX}"
