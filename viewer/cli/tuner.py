"""`npuscope summary` of a tuner sweep, and `npuscope export tuner`."""

from argparse import Namespace
from typing import Any

from viewer.cli.inputs import Input
from viewer.cli.pages import print_page
from viewer.cli.terminal import print_json, print_table, say, showing_progress, warn
from viewer.core import units
from viewer.core.errors import about
from viewer.core.export.tuner import write_cases, write_trials
from viewer.core.export.writer import json_text
from viewer.core.messages import _, ngettext
from viewer.core.model.trial_sweep import TrialSweep
from viewer.core.pages.sweep_answer import answer_page
from viewer.core.pages.trials import trials_page
from viewer.core.tuner.from_trace import sweep_of_part
from viewer.core.tuner.ranking import ranking_of
from viewer.core.tuner.summary import sweep_summary
from viewer.core.workspace.hints import hints_for


def summarise(arguments: Namespace, given: Input) -> int:
    sweep = given.sweep()
    summary = sweep_summary(sweep)
    if arguments.json:
        print_json(json_text(summary))
        return 0
    if isinstance(sweep, TrialSweep):
        print_page(trials_page(sweep))
        return 0
    print_page(answer_page(sweep.by_case, ranking_of(sweep.by_case)))
    say(f"\n{given.path} ({sweep.format})")
    counts = ngettext("{count:,} case, {measured:,} measured", "{count:,} cases, {measured:,} measured", len(sweep))
    say(counts.format(count=len(sweep), measured=summary["measured"]))
    for size in summary["sizes"]:
        say("\n" + _("Top 10 of {size}:").format(size=size["size"]))
        _print_cases(size["top"])
    for found in summary["compromises"]:
        say("\n" + _("Loses least across {sizes_measured} of {sizes} sizes of {family}:").format_map(found))
        worst, mean = units.percent(found["worst_behind_best"]), units.percent(found["mean_behind_best"])
        say(found["description"])
        say(_("at most {worst} behind the best, and {mean} on average").format(worst=worst, mean=mean))
    return 0


def export(arguments: Namespace, given: Input) -> int:
    inputs: tuple[str, ...] = ()
    if given.is_sweep:
        samples = given.sweep()
        if isinstance(samples, TrialSweep):
            return _export_trials(arguments, samples)
        sweep = samples.by_case if arguments.top else samples
    else:
        analyses = given.trace_with_part().analysed(arguments.part).analyses
        with showing_progress(), about(given.path):
            workloads = analyses.efficiency(hints_for(analyses, arguments.device, dict(arguments.shape))).workloads
            sweep, inputs = sweep_of_part(analyses.part, workloads, every_task=arguments.all), given.trace.files
        for note in sweep.notes:
            warn(note.message)
    rows = sweep.fastest(arguments.top) if arguments.top else None
    write_cases(arguments.output, sweep, inputs, rows, tiles=arguments.tiles)
    if arguments.top and (size_count := len(ranking_of(sweep).size_names)) > 1:
        warn(f"--top took the fastest of all {size_count:,} sizes together, which favours the small ones")
    return 0


def _export_trials(arguments: Namespace, samples: TrialSweep) -> int:
    if arguments.tiles:
        warn(_("--tiles adds nothing to trials, which have a column for each parameter"))
    write_trials(arguments.output, samples, (), samples.by_case.fastest(arguments.top) if arguments.top else None)
    return 0


def _print_cases(cases: list[dict[str, Any]]) -> None:
    if not cases:
        say(_("nothing was measured"))
        return
    columns = {
        _("Case"): [str(case["case_id"] or "") for case in cases],
        _("Time (us)"): [f"{case['duration_us']:.3f}" for case in cases],
        _("Spread"): [
            "" if case["spread"] is None else _("{spread:.1%} of {repeats}").format_map(case) for case in cases
        ],
        "TFLOP/s": ["" if case["tflops"] is None else f"{case['tflops']:.2f}" for case in cases],
        _("Description"): [case["description"] for case in cases],
    }
    if not any(columns[_("Spread")]):
        del columns[_("Spread")]
    print_table(list(columns), zip(*columns.values(), strict=True), right_aligned=range(len(columns) - 1))
