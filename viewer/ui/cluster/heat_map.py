"""The table of ranks, with each time shaded by how far it is above the median."""

import statistics
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from PySide6.QtGui import QColor

from viewer.core.cluster.figures import RankFigure
from viewer.core.messages import _
from viewer.core.model.arrays import Ints
from viewer.core.pages.text import Hue
from viewer.core.tables.columns import DURATION, Column
from viewer.core.tables.ranks import STEP_PREFIX
from viewer.ui.preferences.theme import theme, translucent
from viewer.ui.widgets.cells import PLAIN, CellLook, TableModel
from viewer.ui.widgets.plots import LegendEntry

_NOTABLE_SHARE = 0.1
"""Of a step. Smaller differences stay pale, or noise would look like a finding."""
_LEAST_SHADED = 0.1
"""Of a column's scale."""
_DEEPEST_ALPHA = 130


def _shade(excess: float) -> QColor:
    """A tint of one colour that the bars above do not use, under which the theme's own ink stays legible."""
    return translucent(theme().palette[Hue.SLOWER], round(_DEEPEST_ALPHA * excess))


def heat_legend() -> list[LegendEntry]:
    labels = {0.4: _("above the median"), 1: _("far above it")}
    return [LegendEntry(_shade(fraction).name(QColor.NameFormat.HexArgb), label) for fraction, label in labels.items()]


class HeatMapModel(TableModel):
    _scales: dict[str, tuple[float, float]]
    """For each shaded column, its median and the range above that. The steps share theirs."""

    def show(self, table: pa.Table, columns: Sequence[Column], rows: Ints) -> None:
        shaded = [column.key for column in columns if column.unit is DURATION]
        medians = {name: pc.quantile(table[name], 0.5, interpolation="lower")[0].as_py() for name in shaded}
        step_ns = sum(
            medians.get(figure.name, 0) for figure in (RankFigure.COMPUTING, RankFigure.EXPOSED, RankFigure.FREE)
        )
        self._scales = {}
        for name in shaded:
            sharing = [
                other for other in shaded if other == name or all(key.startswith(STEP_PREFIX) for key in (other, name))
            ]
            usual = statistics.median_low(medians[other] for other in sharing)
            highest = max(pc.max(table[other]).as_py() for other in sharing)
            self._scales[name] = usual, max(highest - usual, _NOTABLE_SHARE * step_ns, 1)
        super().show(table, columns, rows)

    def look(self, column: Column, row: int, value: Any) -> CellLook:
        if column.key not in self._scales or value is None:
            return PLAIN
        usual, extent = self._scales[column.key]
        excess = (value - usual) / extent
        return CellLook(_shade(excess)) if excess >= _LEAST_SHADED else PLAIN
