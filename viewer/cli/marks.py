"""`npuscope marks`."""

from argparse import Namespace

from viewer.cli.pages import print_result
from viewer.cli.terminal import showing_progress
from viewer.core.commands.result import Result
from viewer.core.views.folders import views_folder
from viewer.core.views.mark_list import MarkList
from viewer.core.views.mark_store import MarkStore


def run(arguments: Namespace) -> int:
    with showing_progress():
        marks = MarkList(MarkStore(views_folder()), arguments.path)
    print_result(Result(marks.document, marks.page), arguments.json)
    return 0
