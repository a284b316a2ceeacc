"""`npuscope advise`."""

from argparse import Namespace

from viewer.cli.inputs import Input
from viewer.cli.pages import print_page
from viewer.cli.terminal import print_json, say, showing_progress
from viewer.core.advice.advising import together
from viewer.core.analysis.verdict import verdict_of
from viewer.core.errors import about
from viewer.core.export.advice import advice_document
from viewer.core.export.writer import json_text
from viewer.core.pages.advice import advice_page
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.verdict import verdict_sentence
from viewer.core.workspace.advice import counsel_for
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.givens import givens_for


def run(arguments: Namespace) -> int:
    given = Input(arguments)
    analysed = AnalysedPart(given.trace.run, given.part())
    with showing_progress(), about(given.path):
        counsel = counsel_for(analysed, givens_for(analysed.analyses, arguments.device, dict(arguments.shape)))
        joint = together(analysed.analyses, counsel.advice) if len(counsel.advice) > 1 and not arguments.json else None
    if arguments.json:
        print_json(json_text(advice_document(analysed, counsel)))
        return 0
    if verdict := verdict_of(analysed.analyses):
        say(str(verdict_sentence(analysed.part, verdict)))
    print_page(advice_page(Evidence(analysed), counsel, None, joint))
    return 0
