"""`npuscope summary`."""

from argparse import Namespace

from viewer.cli import tuner
from viewer.cli.inputs import Input
from viewer.cli.pages import print_page
from viewer.cli.terminal import print_json, say, showing_progress, warn
from viewer.core.export.summary import summary_document
from viewer.core.export.writer import json_text
from viewer.core.pages.summary import summary_page
from viewer.core.workspace.analysed import AnalysedPart


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    if given.is_sweep:
        return tuner.summarise(arguments, given)
    analysed, trace = AnalysedPart(given.trace.run, given.part()), given.trace
    with showing_progress():
        notes = analysed.notes_on_figures
    for note in notes:
        warn(note.message)
    if arguments.json:
        with showing_progress():
            document = summary_document(trace, analysed, with_other_parts_notes=arguments.part is None)
        print_json(json_text(document))
    else:
        with showing_progress():
            page = summary_page(analysed)
        say(f"{trace.path} ({trace.format})")
        print_page(page)
    return 0
