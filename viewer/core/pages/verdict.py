"""Why the run took this long, in one sentence, and what else its reader should know."""

from collections.abc import Iterator

import numpy as np

from viewer.core.analysis.diagnosis.division import Spent
from viewer.core.analysis.diagnosis.verdict import (
    BlockVerdict,
    CoreVerdict,
    DeviceVerdict,
    FloorVerdict,
    PathVerdict,
    PipeVerdict,
)
from viewer.core.analysis.waiting.idle_cores import IdleFor
from viewer.core.messages import N_, _
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.idle_cores import cause_in_words, cores_in_words
from viewer.core.pages.kernel_insides import block_remarks, block_sentence, pipe_sentence
from viewer.core.pages.profile_verdict import profile_remarks, profile_sentence
from viewer.core.pages.text import RichText, bold, join, sentence

_PATH_WAITS_FOR = {
    Spent.DISPATCH: N_("dispatch"),
    Spent.SUBMISSION: N_("the orchestrator to submit tasks"),
    Spent.BUSY_CORE: N_("a free core"),
    Spent.BATCH: N_("the next batch to start"),
}


def why_sentence(diagnosis: Diagnosis) -> RichText:
    if diagnosis.time_range and not diagnosis.scope.work.any() and diagnosis.division.share(Spent.IDLE) == 1:
        return join(_("No task runs in this range."))
    match verdict := diagnosis.verdict:
        case FloorVerdict(is_possible=False):
            return sentence(_("**The timings contradict the graph or the cores**: the run is shorter than they allow."))
        case CoreVerdict():
            return _core_sentence(diagnosis, verdict)
        case PathVerdict():
            return _path_sentence(diagnosis)
        case DeviceVerdict():
            return profile_sentence(diagnosis)
        case BlockVerdict():
            return block_sentence(diagnosis, verdict.balance)
        case PipeVerdict():
            return pipe_sentence(verdict.busiest)
    if (work := diagnosis.division.largest_work) is None:
        return RichText()
    if diagnosis.part.tasks.span_ns is None:
        message = _("The most time is in {operator}. With no start times, overlap and idle time are unknown.")
    else:
        message = _("The most time is in {operator}. The file does not say what waits for what.")
    return sentence(message, operator=diagnosis.longest_operator(work.tasks))


def remarks_on(diagnosis: Diagnosis) -> Iterator[RichText]:
    """What qualifies the sentence, and what to capture to learn more."""
    if isinstance(diagnosis.verdict, DeviceVerdict):
        yield from profile_remarks(diagnosis)
    elif isinstance(diagnosis.verdict, BlockVerdict):
        yield from block_remarks(diagnosis.part, diagnosis.verdict.balance)


def _core_sentence(diagnosis: Diagnosis, verdict: CoreVerdict) -> RichText:
    cores = cores_in_words(verdict.core_type)
    if diagnosis.division.is_mostly(Spent.CORE_WORK):
        message = _("The {cores} are rarely idle, so going faster takes **less work**, above all in {operator}.")
        return sentence(message, cores=cores, operator=diagnosis.longest_operator(diagnosis.division.portions[0].tasks))
    if verdict.main_idle_cause is None:
        message = _("The {cores} are often idle, and **no dependencies are recorded** that would say why.")
        return sentence(message if diagnosis.part.edges is None else _("The {cores} are often idle."), cores=cores)
    cause = bold(cause_in_words(diagnosis.part, verdict.main_idle_cause))
    return sentence(_("When the {cores} are idle, they wait most for {cause}."), cores=cores, cause=cause)


def _path_sentence(diagnosis: Diagnosis) -> RichText:
    division, work = diagnosis.division, diagnosis.division.largest_work
    waits = [portion for portion in division.portions if portion.spent in _PATH_WAITS_FOR]
    if work and (division.is_mostly(Spent.PATH_WORK) or not waits):
        message = _("**The critical path** sets the length, and its longest part is {operator}.")
        return sentence(message, operator=diagnosis.longest_operator(work.tasks))
    if not waits:
        return RichText()
    wait = max(waits, key=lambda portion: portion.time_ns)
    causes = (cause for causes in diagnosis.analyses.idle_causes.values() for cause in causes)
    waves = (cause for cause in causes if cause.what is IdleFor.WAVES and np.isin(wait.tasks, cause.tasks).any())
    if wait.spent is Spent.BUSY_CORE and (cause := next(waves, None)):
        message = _("The critical path sets the length, and it waits for a core: there are **{waves}**.")
        return sentence(message, waves=cause_in_words(diagnosis.part, cause))
    message = _("The critical path sets the length, and its tasks wait most for **{cause}**.")
    return sentence(message, cause=_(_PATH_WAITS_FOR[wait.spent]))
