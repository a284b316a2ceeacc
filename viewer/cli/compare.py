"""`npuscope compare`."""

from argparse import Namespace

from viewer.cli.inputs import sources_of
from viewer.cli.pages import print_page
from viewer.cli.terminal import complain, print_json, showing_progress, warn
from viewer.core.compare.comparison import compare_sides
from viewer.core.compare.matching import MatchBy
from viewer.core.compare.timing import Per
from viewer.core.export.comparison import comparisons_document, write_comparisons_csv
from viewer.core.export.writer import json_text
from viewer.core.messages import ENGLISH, speaking
from viewer.core.pages.comparison import comparisons_page
from viewer.core.views.inputs import runs_meant_by
from viewer.core.workspace.comparing import StepChoice, sides_of, traces_in


def run(arguments: Namespace) -> int:
    steps = StepChoice(arguments.per and Per(arguments.per), arguments.step, arguments.skip_steps, arguments.warm_up)
    with showing_progress():
        sources = [own for source in sources_of(arguments) for own in runs_meant_by(source, to_compare=True)]
        traces = [trace for source in sources for trace in traces_in(source)]
        base, *others = sides_of(traces, arguments.part, steps)
        comparisons = [compare_sides(base, new, MatchBy(arguments.by)) for new in others]
    for note in dict.fromkeys(note for trace in traces for note in trace.notes):
        warn(note.message_about(note.path))  # runs name their files alike
    if arguments.csv:
        with speaking(ENGLISH):
            write_comparisons_csv(arguments.csv, comparisons, [file for trace in traces for file in trace.files])
    if arguments.json:
        for caution in dict.fromkeys(caution for comparison in comparisons for caution in comparison.cautions):
            warn(caution)
        print_json(json_text(comparisons_document(comparisons)))
    else:
        print_page(comparisons_page(comparisons))
    limit = arguments.fail_above
    too_slow = [] if limit is None else [own for own in comparisons if own.is_slower_by_over(limit)]
    for comparison in too_slow:
        complain(f"{comparison.new.label} is over {float(limit):g}% slower than {base.label}")
    return 1 if too_slow else 0
