"""The Roofline tab: each matmul and attention against the peaks of a device that the user picks or edits."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox

from viewer.core.analysis.efficiency.roofline import Roofline, roofline_of
from viewer.core.analysis.scope import Scope
from viewer.core.messages import Message, _
from viewer.core.model.arrays import Floats
from viewer.core.pages.efficiency import point_hint, roofline_caption
from viewer.core.tables.efficiency import EFFICIENCY
from viewer.ui.metrics.device_picker import DevicePicker
from viewer.ui.metrics.tab import Tab
from viewer.ui.preferences.fills import AMOUNT_FILL, FILLS
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row
from viewer.ui.widgets.page_view import tooltip
from viewer.ui.widgets.plots import new_plot, reset_plot

_MOST_POINTS = 1500


class RooflineTab(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._roofline: Roofline | None = None
        self.device, self.dtype = DevicePicker(state), narrow_combo(4)
        self.peak = QDoubleSpinBox(minimum=0.1, maximum=100_000, decimals=1, suffix=" TFLOP/s")
        self.bandwidth = QDoubleSpinBox(minimum=0.01, maximum=1000, singleStep=0.1, suffix=" TiB/s")
        self.plot, self.caption = new_plot(self), plain_label(wrap=True)
        self.points = pg.ScatterPlotItem(size=9, hoverable=True, hoverSize=13, tip=self._hint)
        self.caption.setContentsMargins(6, 2, 6, 2)
        self.export_button = self.export_button_for(EFFICIENCY.name)
        controls = row(self.device, self.dtype, plain_label(_("  Peaks")), self.peak, self.bandwidth, None)
        below = row(self.caption, self.export_button, grow=self.caption)
        self.setLayout(column(controls, self.plot, below, grow=self.plot))

        self.dtype.currentIndexChanged.connect(self._take_peaks)
        state.hints_changed.connect(self.invalidate)
        for spin in (self.peak, self.bandwidth):
            spin.setKeyboardTracking(False)
            spin.valueChanged.connect(self._edit_peaks)
        self.points.sigClicked.connect(self._choose)
        state.selection_changed.connect(self._draw)

    def prepare(self) -> Callable[[Scope], Roofline]:
        analyses, hints = self.state.current.analyses, self.state.hints
        return lambda scope: roofline_of(analyses.efficiency(hints), scope)

    def present(self, result: Roofline) -> None:
        self._roofline, chosen = result, self.dtype.currentText()
        counts = np.bincount(result.dtype.ids, minlength=len(result.dtype.values))
        with QSignalBlocker(self.dtype):
            self.dtype.clear()
            self.dtype.addItems([result.dtype.values[place] for place in np.argsort(-counts) if counts[place]])
            self.dtype.setCurrentText(chosen)
        self._take_peaks()

    def forget(self) -> None:
        self._roofline = None

    def _take_peaks(self) -> None:
        if self._roofline is None:
            return
        device = self._roofline.efficiency.device
        with QSignalBlocker(self.peak), QSignalBlocker(self.bandwidth):
            self.peak.setValue(device.peak_tflops.get(self.dtype.currentText(), device.peak_tflops["fp16"]))
            self.bandwidth.setValue(device.bandwidth_tib_s)
        self._draw()

    def _edit_peaks(self) -> None:
        """Edits go to a copy, so that the published figures stay as they are."""
        if self._roofline:
            base = self._roofline.efficiency.device
            peaks = base.peak_tflops | {self.dtype.currentText(): self.peak.value()}
            edited = replace(base, name=Message("Edited"), peak_tflops=peaks, bandwidth_tib_s=self.bandwidth.value())
            self.state.set_hints(replace(self.state.hints, device=edited))

    def _hint(self, x: float, y: float, data: int) -> str:
        """pyqtgraph passes these by name."""
        return tooltip(point_hint(self.state.current.part, self._roofline.efficiency, data)) if self._roofline else ""

    def _draw(self) -> None:
        roofline, dtype = self._roofline, self.dtype.currentText()
        if roofline is None or not self.isVisible():
            return
        reset_plot(self.plot, _("operations per byte"), "TFLOP/s")
        self.plot.setLogMode(True, True)
        rows = np.flatnonzero(roofline.dtype.equals(dtype))
        device = replace(roofline.efficiency.device, peak_tflops={dtype: self.peak.value()})
        across = np.append(roofline.intensity[rows], device.ridge(dtype))
        xs = np.array([across.min() / 3, device.ridge(dtype), across.max() * 3])
        if roofline.efficiency.has_peaks:
            self.plot.plot(xs, device.attainable_tflops(xs, dtype), pen=pg.mkPen(theme().ink, width=1))
        ys = np.append(roofline.tflops[rows], device.attainable_tflops(xs, dtype))
        for side, values in (("bottom", xs), ("left", ys)):
            self.plot.getAxis(side).setTicks([_round_ticks(values)])
        self.caption.setText(roofline_caption(roofline, dtype))
        if not len(rows):
            return

        sampled, selected = (
            rows[:: 1 + len(rows) // _MOST_POINTS],
            rows[roofline.tasks[rows] == self.state.selection.task],
        )
        rows = np.append(sampled, selected)
        brushes = [pg.mkBrush(AMOUNT_FILL)] * len(sampled) + [pg.mkBrush(FILLS[6])] * len(selected)
        x, y = np.log10(roofline.intensity[rows]), np.log10(roofline.tflops[rows])
        self.points.setData(x, y, data=roofline.tasks[rows], brush=brushes, pen=pg.mkPen(theme().faint))
        self.plot.addItem(self.points)

    def _choose(self, _item: Any, points: Any) -> None:
        self.state.select_task(int(points[0].data()))


def _round_ticks(values: Floats) -> list[tuple[float, str]]:
    """Plain numbers on a logarithmic axis, few enough to read."""
    low, high = np.log10([values.min(), values.max()]).tolist()
    multiples = (1, 2, 5) if high - low < 2.5 else (1,)
    ticks = [multiple * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for multiple in multiples]
    return [(math.log10(tick), f"{tick:,.10g}") for tick in ticks]
