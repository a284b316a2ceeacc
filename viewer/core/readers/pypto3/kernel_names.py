"""One name for each kernel, whichever of the files tells it."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.progress import checkpoint
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto3.deps import DepsTask
from viewer.core.readers.pypto3.executions import Execution, LaunchTimings


class _NameMap(msgspec.Struct):
    callable_id_to_name: dict[int, str] = {}


def read_name_map(path: Path, notes: NoteLog) -> dict[int, str]:
    return read_json(path, _NameMap, notes).callable_id_to_name


class KernelNames:
    def __init__(
        self, name_map: Mapping[int, str], submitted: Mapping[int, DepsTask], swimlane: LaunchTimings | None
    ) -> None:
        self._name_map, self._submitted = name_map, submitted
        launches = swimlane.launches.values() if swimlane else ()
        self._drawn = {(run.task_id, run.core.type): run for launch in launches for run in launch.executions}

    def of_execution(self, run: Execution) -> str:
        """A mixed task runs one kernel on its cube cores and another on its vector cores."""
        drawn = self._drawn.get((run.task_id, run.core.type), run)
        slots = self._slots(run.task_id)
        own_slots = slots[:1] if run.core.type == "AIC" else slots[1:]
        return self._name([*own_slots, *slots, run.kernel_id, drawn.kernel_id], drawn.kernel)

    def of_task_that_never_ran(self, task_id: int, drawn: str) -> str:
        return self._name(self._slots(task_id), drawn)

    def called_by_each_task(self, part: Part) -> list[list[str]]:
        """The kernels whose names are known. A mixed task calls two, and a graph those of its nodes."""
        known = set(self._name_map.values()) | {run.kernel for run in self._drawn.values()} - {""}
        called = []
        for task, task_id in enumerate(part.tasks.ident.view(np.uint64).tolist()):
            checkpoint()
            planned = [self._name_map.get(kernel, "") for kernel in self._slots(task_id)]
            ran = part.slices.name.take(part.executions[task]).tolist()
            called.append([name for name in dict.fromkeys(planned + ran) if name in known])
        return called

    def _slots(self, task_id: int) -> list[int]:
        return self._submitted[task_id].kernel_ids if task_id in self._submitted else []

    def _name(self, kernel_ids: list[int], drawn: str) -> str:
        kernel = next((kernel for kernel in kernel_ids if kernel >= 0), -1)
        return self._name_map.get(kernel) or drawn or (f"kernel {kernel}" if kernel >= 0 else "task")
