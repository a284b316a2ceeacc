"""`npuscope marks`."""

from argparse import Namespace
from pathlib import Path

from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress
from viewer.core.commands.result import Result
from viewer.core.storage.mounts import looking_afresh, named_by_user, real
from viewer.core.views.folders import views_folder
from viewer.core.views.mark_list import MarkList
from viewer.core.views.mark_store import MarkStore


def run(arguments: Namespace) -> int:
    with showing_progress():
        marks = MarkList(MarkStore(views_folder()), arguments.path and _as_stored(arguments.path))
    print_result(Result(marks.document, marks.page), arguments.json)
    return 0


def _as_stored(path: Path) -> Path:
    """Only a server can say where its home folder and its links lead."""
    with looking_afresh(path := named_by_user(path, use_cache=True), use_cache=True):
        return real(path)
