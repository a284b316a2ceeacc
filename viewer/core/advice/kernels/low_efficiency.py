"""A matmul is far under its roofline, or slower than a tuned case."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from viewer.core import units
from viewer.core.advice.kernels.engines import LONG_NS, how_to_describe_kernels
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, needed
from viewer.core.analysis.efficiency.devices import Device
from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.kernels.matmuls import Matmul
from viewer.core.analysis.prose import sentences
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.part import Part
from viewer.core.model.sweep import Sweep
from viewer.core.model.traits import Trait
from viewer.core.tuner.catlass import tuner_steps
from viewer.core.tuner.lookup import TunedMatmul, tuned_problems
from viewer.core.tuner.printing import catlass_types, configuration_name
from viewer.core.tuner.problems import Problem, problems_of
from viewer.core.whatif.scenario import Scaling

_FAR_UNDER = 0.5
_NO_DEVICE = N_("the profile does not show which device it ran on; name the device")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    """Against the device that the user named, or else the slowest that fits, so that no guess makes it look worse."""
    part, device = context.part, context.hints.device or context.analyses.device_guess.slowest
    efficiency = context.analyses.efficiency(replace(context.hints, device=device))
    problems = problems_of(part, efficiency)
    needed((problems or part.kernels) and not part.capture.is_simulated, OTHER_KIND)
    needed(problems or not any(workload.matmul for workload in efficiency.workloads.distinct), _no_shapes(context))
    needed(device or context.sweep or not problems, _NO_DEVICE)
    if context.sweep is not None:
        sweep = context.sweep.by_case
        if gains := [
            gain for gain in tuned_problems(sweep, part, problems) if gain.saving_ns and not gain.has_other_layout
        ]:
            yield _to_the_best_cases(sweep, gains)
    if device and (far_under := [problem for problem in problems if _is_far_under(part, problem)]):
        yield _to_the_roofline(context, efficiency, far_under)


def _no_shapes(context: AdviceContext) -> str:
    return Message("{lack}; or type the shapes under Efficiency", lack=as_message(how_to_describe_kernels(context)))


def _is_far_under(part: Part, problem: Problem) -> bool:
    is_long = problem.total_ns >= LONG_NS * len(problem.tasks)
    communicates = Trait.WITH_COLLECTIVE in part.traits.of(problem.tasks[0])
    return is_long and not communicates and problem.lost_ns > _FAR_UNDER * problem.total_ns


def _to_the_best_cases(sweep: Sweep, gains: list[TunedMatmul]) -> Suggestion:
    first = gains[0]
    cause = N_("The {size} matmul takes {now}, where the sweep's best case takes {tuned}.")
    now, tuned = units.duration(first.time_ns / first.factor), units.duration(first.time_ns)
    others = Message(
        "It has a faster case for {count} more shape.",
        "It has faster cases for {count} more shapes.",
        count=len(gains) - 1,
    )
    how = Message("Run it with {case}.", case=configuration_name(sweep, first.case))
    return Suggestion(
        Message(cause, size=first.matmul.size, now=now, tuned=tuned),
        Fix(
            Message("Use the sweep's best tiling for the {size} matmul", size=first.matmul.size),
            sentences(how, others if gains[1:] else ""),
            catlass_types(sweep, first.case),
        ),
        [Scaling(gain.gainers, gain.factor) for gain in gains],
        Message("each takes its best case's time, which assumes the same chip"),
        np.sort(np.concatenate([gain.gainers for gain in gains])),
        is_estimated=True,
    )


def _to_the_roofline(context: AdviceContext, efficiency: Efficiency, problems: list[Problem]) -> Suggestion:
    tasks, shares = (
        np.sort(np.concatenate([problem.tasks for problem in problems])),
        [1 - problem.lost_ns / problem.total_ns for problem in problems],
    )
    cause = Message(
        "The {size} matmul reaches only {share} of the speed that the chip allows, and takes {time} in all.",
        "{count:,} matmul shapes take {time} at under half of the speed that the chip allows; {size} reaches {share}.",
        count=len(problems),
        size=problems[0].matmul.size,
        share=units.percent(shares[0]),
        time=context.time_of(tasks),
    )
    remedy = (
        N_("they run at the roofline of {device}")
        if context.hints.device
        else N_("they run at the roofline of {device}, the slowest device that fits the profile")
    )
    return Suggestion(
        cause,
        _how_to_tune(problems[0].matmul, efficiency.device),
        [Scaling(problem.tasks, share) for problem, share in zip(problems, shares, strict=True)],
        Message(remedy, device=efficiency.device.name),
        tasks,
        is_estimated=True,
    )


def _how_to_tune(matmul: Matmul, device: Device) -> Fix:
    action, steps = Message("Tune the tiling of the {size} matmul", size=matmul.size), tuner_steps(matmul, device)
    if not steps.command:
        return Fix(action, Message("CATLASS's tuner has no kernel for it, so try other tilings or layouts by hand."))
    how = Message(
        "In a checkout of CATLASS, this builds its tuner with the right kernels and runs it. "
        "Problems to Tune, or export tuner --problems, has the same for every matmul."
    )
    return Fix(action, how, steps.script)
