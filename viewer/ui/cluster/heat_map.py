"""The table of ranks, with each time shaded by how far it is above the median."""

import statistics
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from PySide6.QtGui import QColor

from viewer.core import units
from viewer.core.cluster.figures import Figure
from viewer.core.messages import N_, _
from viewer.core.model.arrays import Ints
from viewer.core.pages.cluster import cause_of_slowness
from viewer.ui.theme import INK_ON_FILL, ramp_colour
from viewer.ui.widgets.cells import PLAIN, CellLook, Column, TableModel

_SHORT_TITLES = {Figure.EXPOSED: N_("Exposed comm.")}
_NOTABLE_SHARE = 0.1
"""Of a step. Smaller differences stay pale, or noise would look like a finding."""


def rank_columns(table: pa.Table) -> list[Column]:
    def prefixed(prefix: str) -> list[str]:
        return [name for name in table.column_names if name.startswith(prefix)]

    steps = prefixed("step ")
    return [
        Column("part", _("Rank")),
        Column("slow", _("Slow"), cause_of_slowness),
        *(Column(name, name.removeprefix("role "), tip=_("Its place in this group")) for name in prefixed("role ")),
        *(Column(own.name, _(_SHORT_TITLES.get(own, own.value)), units.duration, _("The mean step")) for own in Figure),
        *(Column(name, _("Step {step}").format(step=name[5:]), units.duration) for name in steps if len(steps) > 1),
        Column("offset_ns", _("Clock"), units.difference, _("Estimated from the ends of collectives")),
    ]


class HeatMapModel(TableModel):
    _scales: dict[str, tuple[float, float]]
    """For each shaded column, its median and the range above that. The steps share theirs."""

    def show(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        shaded = [column.name for column in columns if column.show is units.duration]
        medians = {name: pc.quantile(table[name], 0.5, interpolation="lower")[0].as_py() for name in shaded}
        step_ns = sum(medians.get(own.name, 0) for own in (Figure.COMPUTING, Figure.EXPOSED, Figure.FREE))
        self._scales = {}
        for name in shaded:
            sharing = [own for own in shaded if own == name or own[:5] == name[:5] == "step "]
            usual = statistics.median_low(medians[own] for own in sharing)
            highest = max(pc.max(table[own]).as_py() for own in sharing)
            self._scales[name] = usual, max(highest - usual, _NOTABLE_SHARE * step_ns, 1)
        super().show(table, columns, rows)

    def look(self, column: Column, row: int, value: Any) -> CellLook:
        if column.name not in self._scales or value is None:
            return PLAIN
        usual, extent = self._scales[column.name]
        return CellLook(ramp_colour((value - usual) / extent), QColor(INK_ON_FILL))
