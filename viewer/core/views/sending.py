"""Makes a view fit to be saved in a file that others may get."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from viewer.core.errors import NpuscopeError
from viewer.core.export.writer import write_bytes
from viewer.core.storage.paths import is_remote
from viewer.core.views.folders import views_folder
from viewer.core.views.format import Predicted, SavedInput, SavedInside, SavedScaling, SavedView
from viewer.core.workspace.privacy import user_names_in, without_folders


def place_in(folder: Path, view: SavedView, *, include_private: bool) -> None:
    """Gives each input its path from the folder, which still holds when both are moved together.

    Unless asked to keep them, it takes out absolute paths. This user's configuration folder keeps them instead.
    """
    for saved in (saved for saved in view.inputs if saved.absolute_path):
        with suppress(ValueError):  # on another drive
            if not is_remote(Path(saved.absolute_path)):
                saved.path = Path(os.path.relpath(saved.absolute_path, folder.resolve())).as_posix()
        if not include_private:
            _withhold_path(saved)
    if not include_private:
        _cut_paths_in_names(view)


def path_at(place: str) -> str:
    """The path that was withheld from a view, if this user saved it."""
    with suppress(OSError):
        return os.fsdecode(_file_for(place).read_bytes())
    return ""


def _file_for(place: str) -> Path:
    return views_folder() / "places" / place


def _withhold_path(saved: SavedInput) -> None:
    path, way_down = Path(saved.absolute_path), [name for name in Path(saved.path).parts if name != os.pardir]
    users = user_names_in(path)
    if len(way_down) >= len(path.parts) - 1 or users.intersection(way_down):
        saved.path = ""
    saved.name, saved.absolute_path = "" if path.name in users else path.name, ""
    saved.place = hashlib.sha256(os.fsencode(path)).hexdigest()[:24]
    with suppress(OSError, NpuscopeError):  # the view then opens as it does for anyone else
        _file_for(saved.place).parent.mkdir(parents=True, exist_ok=True)
        write_bytes(_file_for(saved.place), os.fsencode(path), inputs=())


def _cut_paths_in_names(view: SavedView) -> None:
    """A trace may name a lane, a task or a slice by a file."""
    parts = [part for run in view.runs for part in run.parts]
    view.alignment.name, view.search = without_folders(view.alignment.name), without_folders(view.search)
    lanes = [lane for part in parts for lane in (*part.pinned, *part.hidden, *(part.collapsed or ()), part.top_lane)]
    places: list[SavedView | SavedInside] = [view, view.inside] if view.inside else [view]
    for place in places:
        place.graph.tasks = list(map(without_folders, place.graph.tasks))
        if place.passes:
            place.passes.line = without_folders(place.passes.line)
    for selection in filter(None, [view.within, *(place.selection for place in places)]):
        selection.task = selection.task and without_folders(selection.task)
        selection.tasks, selection.title = list(map(without_folders, selection.tasks)), without_folders(selection.title)
        selection.groups = [(without_folders(task), depth) for task, depth in selection.groups]
        lanes += [selection.slice.lane] if selection.slice else []
    for lane in filter(None, lanes):
        lane.group, lane.lane = without_folders(lane.group), lane.lane and without_folders(lane.lane)
    predictions = [run.source.changes for run in view.runs if isinstance(run.source, Predicted)]
    changes = [change for listed in (*predictions, *(part.what_if for part in parts)) for change in listed]
    for scaling in (change for change in changes if isinstance(change, SavedScaling)):
        scaling.title, scaling.tasks = without_folders(scaling.title), list(map(without_folders, scaling.tasks))
