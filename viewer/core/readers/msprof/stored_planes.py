"""Draws a database's collectives as the JSON timeline has them: a lane for each group, and its planes below."""

from dataclasses import dataclass

import numpy as np

from viewer.core.messages import Message
from viewer.core.model.arrays import NONE, Ints, find, groups, number_rows
from viewer.core.model.builder import SliceDraft, draft_slices
from viewer.core.model.columns import Text
from viewer.core.model.communication import Communication
from viewer.core.model.timeline import Lane
from viewer.core.readers.msprof.groups import group_id
from viewer.core.readers.msprof.planes import PlaneSteps, communication_of
from viewer.core.readers.msprof.rows import COMMUNICATION, KernelRows
from viewer.core.readers.msprof.sqlite import SqliteFile
from viewer.core.readers.timestamps import LIMIT_NS

_LONGEST_GROUP_NAME = 20
_COLUMNS = ("name", "globalTaskId", "taskType", "planeId", "srcRank", "dstRank", "size", "linkType", "rdmaType")


@dataclass(frozen=True, eq=False)
class DrawnGroups:
    lanes: list[Lane]
    draft: SliceDraft
    """The collectives come first, in their given order."""
    communication: Communication | None


class Planes:
    def __init__(self, database: SqliteFile, task: dict[str, Ints]) -> None:
        """`task` is the TASK table, as it is stored."""
        self._database = database
        step = database.integers("COMMUNICATION_TASK_INFO", *_COLUMNS)
        described = find(step["globalTaskId"], task["globalTaskId"])
        is_step = (
            (described >= 0) & (task["startNs"] >= 0) & (task["startNs"] <= task["endNs"]) & (task["endNs"] < LIMIT_NS)
        )
        self._step = {name: column[described[is_step]] for name, column in step.items()}
        self._step |= {name: task[name][is_step] for name in ("deviceId", "startNs", "endNs")}

    def of_device(self, device: int, collectives: KernelRows, group: Text) -> DrawnGroups:
        text, is_own = self._database.text, self._step["deviceId"] == device
        step = {name: column[is_own] for name, column in self._step.items()}
        owner = _owners(collectives, text(step["name"]), step["startNs"])
        step, owner = {name: column[owner >= 0] for name, column in step.items()}, owner[owner >= 0]

        group_of_row = np.append(group.ids, group.ids[owner])
        plane = np.append(np.full(len(collectives), NONE), step["planeId"].clip(min=0))
        lane, firsts = number_rows(group_of_row, plane)
        titles = (_title(group.values[group_of_row[first]], int(plane[first])) for first in firsts.tolist())
        start_ns, end_ns = (
            np.append(collectives.start_ns, step["startNs"]),
            np.append(collectives.end_ns, step["endNs"]),
        )
        names = Text.concat([collectives.name.or_else(collectives.engine), text(step["taskType"])])

        steps = PlaneSteps(
            collective=owner,
            plane=step["planeId"],
            name=text(step["taskType"]),
            start_ns=step["startNs"],
            end_ns=step["endNs"],
            source=step["srcRank"],
            target=step["dstRank"],
            link=self._named("ENUM_HCCL_LINK_TYPE", step["linkType"]),
            size_bytes=step["size"],
            rdma_type=self._named("ENUM_HCCL_RDMA_TYPE", step["rdmaType"]),
        )
        communication = communication_of(collectives.name, collectives.start_ns, collectives.end_ns, group, steps)
        lanes, draft = [Lane(COMMUNICATION, title) for title in titles], draft_slices(lane, start_ns, end_ns, names)
        return DrawnGroups(lanes, draft, communication if len(collectives) else None)

    def _named(self, enum_table: str, numbers: Ints) -> Text:
        names, (used, place) = self._database.names_in(enum_table), np.unique(numbers, return_inverse=True)
        return Text.of(names.get(number, "") for number in used.tolist()).take(place)


def _title(group: str, plane: int) -> str:
    if plane != NONE:
        return Message("Plane {number}", number=plane)
    short = group if len(group) <= _LONGEST_GROUP_NAME else group_id(group)[-3:]  # as its collectives' names have it
    return Message("Group {name} Communication", name=short) if group else Message("Collectives")


def _owners(collectives: KernelRows, name: Text, start_ns: Ints) -> Ints:
    """Each step bears its collective's name. Where that repeats, it is the last to have begun, or else the first."""
    names, owner = Text.concat([collectives.name, name]).ids, np.full(len(name), NONE)
    by_start = np.argsort(collectives.start_ns, kind="stable")
    namesakes = {number: by_start[rows] for number, rows in groups(names[: len(collectives)][by_start])}
    for number, rows in groups(names[len(collectives) :]):
        if (named := namesakes.get(number)) is not None:
            owner[rows] = named[(np.searchsorted(collectives.start_ns[named], start_ns[rows], "right") - 1).clip(min=0)]
    return owner
