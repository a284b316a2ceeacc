"""`npuscope whatif`."""

from argparse import Namespace

from viewer.cli.inputs import Input
from viewer.cli.pages import print_page
from viewer.cli.terminal import print_json, showing_progress
from viewer.core.errors import about
from viewer.core.export.prediction import prediction_document
from viewer.core.export.writer import json_text
from viewer.core.pages.prediction import prediction_page
from viewer.core.whatif.changes import parse_changes
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.what_if import what_if


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    analysed = AnalysedPart(given.trace.run, given.part())
    with showing_progress(), about(given.path):
        prediction = what_if(analysed, parse_changes(vars(arguments)))
    if arguments.json:
        print_json(json_text(prediction_document(analysed.analyses, prediction)))
    else:
        print_page(prediction_page(analysed.analyses, prediction))
    return 0
