"""`npuscope summary`."""

from argparse import Namespace

from viewer.cli import tuner
from viewer.cli.inputs import Input
from viewer.cli.pages import print_page
from viewer.cli.terminal import print_json, say, showing_progress
from viewer.core.export.summary import summary_document
from viewer.core.export.writer import json_text
from viewer.core.pages.summary import summary_page
from viewer.core.workspace.analysed import AnalysedPart


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    if given.is_sweep:
        return tuner.summarise(arguments, given)
    part, trace = given.part(), given.trace
    if arguments.json:
        with showing_progress():
            document = summary_document(trace, None if arguments.part is None else part.name)
        print_json(json_text(document))
    else:
        with showing_progress():
            page = summary_page(AnalysedPart(trace.run, part))
        say(f"{trace.path} ({trace.format})")
        print_page(page)
    return 0
