"""The colour that a table's row has on the timeline."""

import numpy as np
from PySide6.QtGui import QColor

from viewer.core.model.arrays import NONE, sum_by
from viewer.core.model.part import Part
from viewer.core.tables.spec import Rows
from viewer.ui.preferences.fills import NEUTRAL_FILL
from viewer.ui.state.colouring import Colouring

_SAMPLED_TASKS = 200


def fill_of_row(rows: Rows, part: Part, colouring: Colouring, row: int) -> QColor:
    """Where a row's tasks differ in colour, it takes the one with the most time among an even sample of them."""
    if rows.tasks is not None:
        tasks = rows.tasks[row][:: 1 + len(rows.tasks[row]) // _SAMPLED_TASKS]
        fills, places = np.unique(colouring.of_tasks(tasks), return_inverse=True)
        return QColor(int(fills[sum_by(places, part.tasks.busy_ns[tasks], len(fills)).argmax()]))
    assert rows.task is not None
    task = rows.task[row : row + 1]
    return QColor(NEUTRAL_FILL) if task[0] == NONE else QColor(int(colouring.of_tasks(task)[0]))
