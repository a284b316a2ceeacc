"""A matmul is far under its roofline, or slower than a tuned case."""

import re
from collections.abc import Iterator

from viewer.core import units
from viewer.core.advice.kernels.engines import LONG_NS
from viewer.core.advice.rule import OTHER_KIND, Subject, Suggestion, needed
from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.messages import N_, _
from viewer.core.model.sweep import Sweep
from viewer.core.tuner.lookup import Tuned, tuned_problems
from viewer.core.tuner.printing import configuration_name
from viewer.core.tuner.problems import Problem, problems_of
from viewer.core.whatif.changes import Changes, Scaling

_FAR_UNDER, _MOST_PROBLEMS = 0.5, 3
_WITH_A_COLLECTIVE = re.compile(r"all_?(reduce|gather|to_?all)|reduce_?scatter", re.IGNORECASE)
_NO_SHAPES = N_("its matmuls have no shapes: profile at Level1 or higher, or type them under Efficiency")


def suggest(subject: Subject) -> Iterator[Suggestion]:
    part, efficiency = subject.part, subject.analyses.efficiency(subject.givens)
    problems = problems_of(part, efficiency)
    needed((problems or part.kernels) and not part.capture.is_simulated, OTHER_KIND)
    needed(problems or not any(own.matmul for own in efficiency.workloads.distinct), _NO_SHAPES)
    sweep = subject.sweep.by_case if subject.sweep else None
    tuned = tuned_problems(sweep, part, problems) if sweep else []
    if sweep:
        yield from (_to_the_best_case(sweep, own) for own in tuned[:_MOST_PROBLEMS] if own.saving_ns)
    untuned = [own for own in problems if all(own.matmul is not other.matmul for other in tuned)]
    untuned = [own for own in untuned if not _WITH_A_COLLECTIVE.search(part.tasks.op_type[own.tasks[0]])]
    far_under = [
        own for own in untuned if own.lost_ns > _FAR_UNDER * own.total_ns >= _FAR_UNDER * LONG_NS * len(own.tasks)
    ]
    yield from (_to_the_roofline(subject, efficiency, own) for own in far_under[:_MOST_PROBLEMS])


def _to_the_best_case(sweep: Sweep, tuned: Tuned) -> Suggestion:
    title = _("The {size} matmul takes {now}, where the sweep's best case takes {tuned}.")
    now, size = units.duration(tuned.time_ns / tuned.factor), tuned.matmul.size
    return Suggestion(
        title.format(size=size, now=now, tuned=units.duration(tuned.time_ns)),
        _("Run it with {case}.").format(case=configuration_name(sweep, tuned.case)),
        Changes([Scaling(size, tuned.gainers, tuned.factor)]),
        _("it takes that case's time, which assumes the same chip"),
        tuned.gainers,
    )


def _to_the_roofline(subject: Subject, efficiency: Efficiency, problem: Problem) -> Suggestion:
    share, size = 1 - problem.lost_ns / problem.total_ns, problem.matmul.size
    title = _("The {size} matmul reaches only {share} of its roofline, and takes {time} in all.")
    device = (
        _("it runs at the roofline of {device}")
        if not efficiency.guess or efficiency.guess.clues
        else _("it runs at the roofline of {device}, which is assumed")
    )
    return Suggestion(
        title.format(size=size, share=units.percent(share), time=subject.time_of(problem.tasks)),
        _("Tune its tiling with mstuner_catlass. Problems to Tune, or export tuner --problems, gives the command."),
        Changes([Scaling(size, problem.tasks, share)]),
        device.format(device=efficiency.device.name),
        problem.tasks,
    )
