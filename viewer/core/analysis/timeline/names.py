"""What the timeline calls a task: the name that it shares with its like, its family, and shorter forms of a name."""

import re
from dataclasses import dataclass

import numpy as np

from viewer.core import units
from viewer.core.messages import N_, Term
from viewer.core.model.arrays import distinct, largest, mask_of, sum_by
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Family
from viewer.core.progress import checkpoint

_MOST_RANKED, _LONGEST_NAME = 32, 300
_TWIN_NUMBER = re.compile(r"(?<=.)[_#][_\d]*\d$")
_ARGUMENTS = re.compile(r"(?<=\w)(<.*|\((?!\d+\)).*\))$")
_LIBRARY_PREFIX = re.compile(r"^(hcom_|Hccl|Node@|Runtime@|Enqueue@|Dequeue@)(?=.)")
_WHOLE_OPERATOR = re.compile(r"aclnn\w+_([A-Za-z]\w*)")
_KIND_OF_WAIT = re.compile(r"(?:EVENT|NOTIFY)_(WAIT|RECORD)\w*")

COMMUNICATION = Term("communication", "as a family of kernels")
FAMILY_TITLES: dict[str, str] = {
    Family.ATTENTION: N_("attention"),
    Family.MATMUL: N_("matmul"),
    Family.CONVOLUTION: N_("convolution"),
    COMMUNICATION: COMMUNICATION,
    Family.NORMALISATION: N_("normalisation"),
    Family.ELEMENTWISE: N_("elementwise"),
    Family.CONVERSION: N_("conversion"),
}


@dataclass(frozen=True, eq=False)
class TaskClasses:
    """A part's tasks sorted into named classes."""

    of_task: Text
    """Empty for a task that is in none, such as a hub."""
    shares: dict[str, float]
    """The largest classes' shares of the tasks' time, largest first."""
    numbers: dict[str, int]
    """The id in `of_task` of each class that has tasks."""

    @staticmethod
    def of(part: Part, of_task: Text) -> "TaskClasses":
        tasks = part.tasks
        works = ~tasks.is_hub & (tasks.role != Role.WAIT)
        time_ns = sum_by(of_task.ids, (tasks.busy_ns + 1) * works, len(of_task.values))  # untimed ones count
        top = sorted(largest(time_ns, _MOST_RANKED).tolist(), key=lambda number: -time_ns[number])
        total_ns = float(time_ns.sum())
        shares = {of_task.values[number]: float(time_ns[number]) / total_ns for number in top if time_ns[number]}
        shares.pop("", None)
        numbers = {of_task.values[number]: number for number in np.flatnonzero(time_ns).tolist()}
        return TaskClasses(of_task.replaced(tasks.is_hub, ""), shares, numbers)


def by_name(part: Part) -> TaskClasses:
    """Numbered twins share a class. A profile's kernels go by their types, as their names tell only calls apart."""
    names = part.traits.op_type.map(lambda name: name.rstrip("_")) if part.kernels else _names_of_all_kernels(part)
    return TaskClasses.of(part, names.map(without_twin_number))


def _names_of_all_kernels(part: Part) -> Text:
    """A task that runs several kernels, such as a cube and a vector one, has only the first one's name."""
    names, executions = part.tasks.name, part.executions
    kernels, task = part.slices.name.take(executions.values), np.repeat(np.arange(len(names)), executions.counts)
    mixed = distinct(task[1:][(task[1:] == task[:-1]) & (kernels.ids[1:] != kernels.ids[:-1])])
    _names, firsts, place = np.unique(names.ids[mixed], return_index=True, return_inverse=True)
    joint = Text.of(joint_name(kernels_of(part, task)) for task in mixed[firsts].tolist())
    return names.with_rows(mask_of(mixed, len(names)), joint.take(place))


def kernels_of(part: Part, task: int) -> list[str]:
    names = part.slices.name
    return [names.values[number] for number in distinct(names.ids[part.executions[task]]).tolist()]


def joint_name(kernels: list[str]) -> str:
    """`fa_fused` for `fa_fused_aic` and `fa_fused_aiv`."""
    stems = {kernel.rpartition("_")[0] for kernel in kernels}
    return (len(stems) == 1 and stems.pop()) or " + ".join(kernels)


def by_family(part: Part) -> TaskClasses:
    """The keys of FAMILY_TITLES. All collectives are one family."""
    family = part.traits.family.map(lambda name: name if name in FAMILY_TITLES else "")
    return TaskClasses.of(part, family.replaced(part.tasks.role == Role.COMMUNICATION, str(COMMUNICATION)))


def without_twin_number(name: str) -> str:
    """`qk_norm` for `qk_norm_3`."""
    checkpoint()
    return name if len(name) > _LONGEST_NAME else _TWIN_NUMBER.sub("", name)


def short_forms(name: str) -> tuple[str, str, str]:
    """A name whole; without what its neighbours share; and cut down to its telling word. They may be the same."""
    name = name[:_LONGEST_NAME]
    bare = without_twin_number(_ARGUMENTS.sub("", _LIBRARY_PREFIX.sub("", units.bare_name(name))))
    if operator := _WHOLE_OPERATOR.fullmatch(name):
        return name, bare, operator[1]
    if wait := _KIND_OF_WAIT.fullmatch(bare):
        return name, bare, wait[1]
    words = bare.split()
    if len(words) < 2:
        return name, bare, bare
    if words[1].isdigit() and not words[-1].startswith("("):  # as in `Group 0 Communication`
        return name, bare, " ".join(words[:2])
    return name, bare, bare if words[-1].isdigit() else units.bare_name(words[-1].strip("()"))
