"""The words, the colour and the link of each thing that time is spent on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.diagnosis.division import Portion, Spent
from viewer.core.analysis.diagnosis.verdict import CoreVerdict, PipeVerdict
from viewer.core.messages import N_, _
from viewer.core.model.arrays import distinct
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.idle_cores import cores_in_words
from viewer.core.pages.text import Hue
from viewer.core.workspace.target import Target, TaskKeys


class _Look(NamedTuple):
    label: str
    lit: str
    """The title of the tasks that a click lights."""
    hue: Hue | None = None
    """None for waiting, which takes the ambers in turn."""


_LOOKS = {
    Spent.CORE_WORK: _Look(N_("{cores} work"), N_("Tasks on the {cores}"), Hue.BUSY),
    Spent.PATH_WORK: _Look(N_("Critical path works"), N_("Tasks on the critical path"), Hue.BUSY),
    Spent.COMPUTING: _Look(N_("Computing"), N_("Kernels that compute"), Hue.BUSY),
    Spent.BLOCK_WORK: _Look(N_("Work, if spread evenly"), N_("Kernels whose blocks were timed"), Hue.BUSY),
    Spent.BUSIEST_PIPE: _Look(N_("{pipe} works"), N_("Instructions on {pipe} of {core}"), Hue.BUSY),
    Spent.OTHER_PIPES: _Look(N_("Only other pipes work"), N_("Instructions that run while {pipe} is idle"), Hue.AMOUNT),
    Spent.OTHER_CORES: _Look(N_("Only other cores work"), N_("Instructions that run while {core} is idle"), Hue.VECTOR),
    Spent.RUNNING: _Look(N_("Busy"), N_("Everything that runs"), Hue.BUSY),
    Spent.TRANSFERS: _Look(N_("Transfers"), N_("Collectives that transfer while nothing computes"), Hue.COMMUNICATION),
    Spent.COMMUNICATION: _Look(N_("Communication"), N_("Collectives that computing does not hide"), Hue.COMMUNICATION),
    Spent.COPIES: _Look(N_("Copies"), N_("Copies, or the kernels that waited for them"), Hue.MEMORY),
    Spent.PEERS: _Look(N_("Waiting for peers"), N_("Collectives that waited longest for other ranks"), Hue.WAITING),
    Spent.HOST: _Look(N_("Waiting for the host"), N_("Kernels that the host launched late")),
    Spent.QUEUED_KERNELS: _Look(N_("Gaps between kernels"), N_("Queued kernels with the longest gaps before them")),
    Spent.DISPATCH: _Look(N_("Dispatch"), N_("Tasks whose late dispatch cost the most")),
    Spent.SUBMISSION: _Look(N_("Late submission"), N_("Tasks that the orchestrator submitted late")),
    Spent.PRODUCERS: _Look(N_("Waiting for producers"), N_("Tasks that idle {cores} waited for longest")),
    Spent.BUSY_CORE: _Look(N_("Waiting for a core"), N_("Tasks that held a core which the critical path needed")),
    Spent.BATCH: _Look(N_("Between batches"), N_("Tasks that waited for the batch before")),
    Spent.UNUSED_CORES: _Look(N_("Unused cores"), ""),
    Spent.SLOWEST_BLOCK: _Look(N_("Waiting for the slowest block"), N_("Kernels whose blocks are uneven")),
    Spent.IDLE: _Look(N_("Idle"), N_("Tasks after or during the longest idle times")),
    Spent.UNRECORDED_WORK: _Look(N_("Unrecorded work"), N_("Kernels that waited behind unrecorded work"), Hue.AMOUNT),
    Spent.OUTSIDE_BLOCKS: _Look(N_("Start and finish"), N_("Kernels that outlast their slowest block"), Hue.NEUTRAL),
}


def label_of(diagnosis: Diagnosis, spent: Spent) -> str:
    label = _filled(diagnosis, _LOOKS[spent].label)
    return label[0].upper() + label[1:]


def label_of_wait(spent: Spent) -> str:
    """No wait's label names a core or a pipe, so it needs no diagnosis."""
    return _(_LOOKS[spent].label)


def hue_of(spent: Spent) -> Hue | None:
    return _LOOKS[spent].hue


def target_of_portions(diagnosis: Diagnosis, portions: Sequence[Portion]) -> Target | None:
    """What lights the tasks behind some portions. None if they have none."""
    first, *others = portions
    tasks = distinct(np.concatenate([portion.tasks for portion in portions])) if others else first.tasks
    if not len(tasks):
        return None
    title = _("Tasks behind the smaller shares") if others else _filled(diagnosis, _LOOKS[first.spent].lit)
    return replace(diagnosis.whole_part, tasks=TaskKeys(diagnosis.part.tasks.key_numbers(tasks)), title=title)


def _filled(diagnosis: Diagnosis, message: str) -> str:
    verdict = diagnosis.verdict
    if isinstance(verdict, CoreVerdict):
        return _(message).format(cores=cores_in_words(verdict.core_type))
    if isinstance(verdict, PipeVerdict):
        return _(message).format(pipe=verdict.busiest.pipe, core=verdict.busiest.core)
    return _(message)
