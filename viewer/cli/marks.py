"""`npuscope marks`."""

from argparse import Namespace

from viewer.cli.pages import print_page
from viewer.cli.terminal import print_json, showing_progress
from viewer.core.export.writer import json_text
from viewer.core.views.folders import views_folder
from viewer.core.views.mark_list import MarkList
from viewer.core.views.mark_store import MarkStore


def run(arguments: Namespace) -> int:
    with showing_progress():
        marks = MarkList(MarkStore(views_folder()), arguments.path)
    if arguments.json:
        print_json(json_text(marks.document()))
    else:
        print_page(marks.page())
    return 0
