"""What a tuner sweep says: of its own problems, and of a matmul in a trace."""

import numpy as np

from viewer.core import units
from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.efficiency.workloads import Workloads
from viewer.core.analysis.kernels.matmuls import Matmul
from viewer.core.analysis.prose import translated
from viewer.core.messages import Message, _
from viewer.core.model.arrays import Ints, groups, mask_of
from viewer.core.model.part import Part
from viewer.core.model.sweep import Sweep
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, coloured, faint, join, link, sentence
from viewer.core.tuner.lookup import TunedMatmul, best_tuned, cases_of_size, tuned_problems
from viewer.core.tuner.printing import configuration_name
from viewer.core.tuner.problems import problems_of
from viewer.core.tuner.ranking import Ranking, compromises, family_name
from viewer.core.workspace.target import Scalings, SweepCase, TaskKeys

_MOST_LISTED = 200


def best_cases_page(sweep: Sweep, ranking: Ranking) -> Page:
    page = Page()
    _write_compromises(page, sweep, ranking)
    listed = np.arange(len(ranking.best))[:_MOST_LISTED]
    examples = np.unique(ranking.problem, return_index=True)[1][listed]  # a case of each problem
    for _family, problems in groups(ranking.family[examples]):
        page.heading(_("Best for {family}").format(family=family_name(sweep, int(examples[problems[0]]))))
        sizes_and_cases = zip(ranking.size[examples[problems]], ranking.best[problems].tolist(), strict=True)
        for size, case in sizes_and_cases:
            page.paragraph(faint(ranking.size_names[size]), "\u2003", _best(sweep, case))
    if len(ranking.best) > _MOST_LISTED:
        message = _("{count:,} more; filter by behind=0 to list all.")
        page.paragraph(faint(message.format(count=len(ranking.best) - _MOST_LISTED)))
    return page


def model_page(sweep: Sweep, evidence: Evidence, efficiency: Efficiency, title: str) -> Page:
    """What the sweep's best cases would save in a trace."""
    page, part = Page(), evidence.part
    problems = problems_of(part, efficiency)
    tuned = tuned_problems(sweep, part, problems)
    gains = [gain for gain in tuned if gain.saving_ns]
    total_ns, saving_ns = sum(problem.total_ns for problem in problems), sum(gain.saving_ns for gain in gains)
    message = _("The best cases would save **{saving}** of the {total} in the matmuls of {run}.")
    covered = _("The sweep covers {count:,} of its {total:,} problems.").format(count=len(tuned), total=len(problems))
    lead = sentence(message, saving=units.duration(saving_ns), total=units.duration(total_ns), run=title)
    page.sentences(lead if tuned else None, covered, faint(_("This assumes the same chip.")) if tuned else None)
    if not gains:
        return page
    changes = (
        (_problem_name(gain.matmul), TaskKeys(part.tasks.key_numbers(gain.gainers)), gain.factor) for gain in gains
    )
    page.paragraph(link(_("Predict the effect on the step in What-if"), Scalings(tuple(changes))))

    def row(gain: TunedMatmul) -> list[object]:
        name = translated(_problem_name(gain.matmul))
        layouts = faint(" ", _("(other layouts)")) if gain.has_other_layout else ""
        times = map(units.duration, (gain.time_ns + gain.saving_ns / len(gain.gainers), gain.time_ns, gain.saving_ns))
        case = join(_case_link(sweep, gain.case), layouts)
        return [evidence.tasks(name, gain.gainers, name), f"{len(gain.gainers):,}", *times, case]

    header = _("Problem"), _("Tasks"), _("Now"), _("Tuned"), _("Saving"), _("Case")
    page.grid(header, map(row, gains[:_MOST_LISTED]), numbers=range(1, 5))
    return page


def baseline_sentence(ranking: Ranking, baseline: Ints, shown: Ints) -> str:
    """A sentence on the shown problem in which the marked configuration is furthest behind."""
    cases = baseline[mask_of(ranking.problem[shown], len(baseline))]
    if not len(cases := cases[cases >= 0]):
        return ""
    case = cases[ranking.behind[cases].argmax()]
    if ranking.is_tied[case] or not ranking.behind[case]:
        return _("yours is as fast as the best")
    message = _("the best saves {share} on yours") if len(cases) == 1 else _("the best saves up to {share} on yours")
    return message.format(share=units.percent(1 - 1 / (1 + ranking.behind[case])))


def write_tuning_advice(page: Page, sweep: Sweep, part: Part, workloads: Workloads, task: int) -> None:
    """Writes nothing for a task that is no matmul."""
    workload = workloads.of(task)
    if workload is None or (matmul := workload.matmul) is None:
        return
    page.heading(_("Tuning"))
    if not matmul.m:
        page.paragraph(faint(_("Its shapes are missing or irregular. Type them under Efficiency to match a case.")))
    elif tuned := best_tuned(sweep, matmul, part, np.flatnonzero(workloads.of_task == workloads.of_task[task])):
        _write_saving(page, sweep, tuned, int(part.tasks.busy_ns[task]))
    else:
        cases = np.flatnonzero(cases_of_size(sweep, matmul)).tolist()
        others = sorted({sweep.cells["A"][case].partition(":")[0] for case in cases} - {"", matmul.dtypes[0]})
        page.sentences(
            faint(_("The sweep has no measured case for {problem}.").format(problem=translated(_problem_name(matmul)))),
            faint(_("It has this size only in {types}.").format(types=_(units.listed(others)))) if others else None,
        )


def _case_link(sweep: Sweep, case: int) -> RichText:
    return link(configuration_name(sweep, case), SweepCase(case))


def _write_compromises(page: Page, sweep: Sweep, ranking: Ranking) -> None:
    found_all = compromises(sweep, ranking)[:_MOST_LISTED]
    for found in found_all:
        case, count = found.cases[0], len(found.cases)
        if count == found.size_count:
            heading = _("Loses least across all {count} sizes of {family}")
        else:
            heading = _("Loses least across {count} of {total} sizes of {family}")
        page.heading(heading.format(count=count, total=found.size_count, family=family_name(sweep, case)))
        page.paragraph(
            sentence(
                _("{case} is at most **{worst}** behind the best, and {mean} on average."),
                case=_case_link(sweep, case),
                worst=units.percent(found.worst_behind),
                mean=units.percent(found.mean_behind),
            )
        )
    if len(ranking.size_names) > 1 and not found_all:
        page.paragraph(faint(_("No configuration was measured at more than one size.")))


def _best(sweep: Sweep, case: int) -> object:
    if case < 0:
        return _("nothing measured")
    return join(bold(f"{sweep.duration_us[case]:,.3f}\u00a0µs"), "\u2003", _case_link(sweep, case))


def _write_saving(page: Page, sweep: Sweep, tuned: TunedMatmul, now_ns: int) -> None:
    saving_ns, count = now_ns - tuned.time_ns, len(tuned.gainers)
    saving = coloured(Hue.GOOD, bold(f"{units.duration(saving_ns)} ({units.percent(saving_ns / max(1, now_ns))})"))
    in_all = _("{time} over {count:,} tasks of this shape").format(time=units.duration(tuned.saving_ns), count=count)
    page.values(
        [
            (_("Problem"), translated(_problem_name(tuned.matmul))),
            (_("Best tuned time"), units.duration(tuned.time_ns)),
            (_("Case"), _case_link(sweep, tuned.case)),
            (_("Possible saving"), saving if saving_ns > 0 else _("none: this task is already as fast")),
            (_("Saving in all"), in_all if tuned.saving_ns > max(0, saving_ns) else None),
        ]
    )
    page.sentences(
        faint(_("That case has other operand layouts.")) if tuned.has_other_layout else None,
        faint(_("That case ran on a GPU.") if sweep.ran_on_gpu(tuned.case) else _("This assumes the same chip.")),
    )


def _problem_name(matmul: Matmul) -> str:
    size = f"{matmul.m}×{matmul.n}×{matmul.k}"
    if (matmul.batch_count or 1) > 1:
        size = Message("{size}, batch {count}", size=size, count=matmul.batch_count)
    dtypes = list(dict.fromkeys(filter(None, matmul.dtypes[:2])))
    return Message("{size} in {types}", size=size, types=units.listed(dtypes)) if dtypes else size
