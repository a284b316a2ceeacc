"""The Roofline tab: each matmul against the peaks of a device that the user picks or edits."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox

from viewer.core.analysis.roofline import Device, Roofline, known_devices, roofline_of
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import Floats
from viewer.core.pages.roofline import roofline_caption
from viewer.ui.metrics.tab import Tab
from viewer.ui.state import ViewState
from viewer.ui.theme import AMOUNT_FILL, FILLS, theme
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row
from viewer.ui.widgets.plots import new_plot, reset_plot

_MOST_POINTS = 3000


class RooflineTab(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._devices = known_devices()
        self._roofline: Roofline | None = None
        self.device, self.dtype = narrow_combo(14), narrow_combo(3)
        self.device.addItems([device.name for device in self._devices])
        self.device.view().setMinimumWidth(240)
        self.peak = QDoubleSpinBox(minimum=0.1, maximum=100_000, decimals=1, suffix=" TFLOP/s")
        self.bandwidth = QDoubleSpinBox(minimum=0.01, maximum=1000, singleStep=0.1, suffix=" TiB/s")
        self.plot, self.caption = new_plot(self), plain_label(wrap=True)
        self.points = pg.ScatterPlotItem(size=9, hoverable=True, hoverSize=13, tip=None)
        self.caption.setContentsMargins(6, 2, 6, 2)
        pickers = row(self.device, self.dtype, grow=self.device)
        peaks = row(plain_label("Peaks"), self.peak, self.bandwidth, None)
        self.setLayout(column(pickers, peaks, self.plot, self.caption, grow=self.plot))

        for combo in (self.device, self.dtype):
            combo.currentIndexChanged.connect(self._take_peaks)
        for spin in (self.peak, self.bandwidth):
            spin.setKeyboardTracking(False)
            spin.valueChanged.connect(self._edit_peaks)
        self.points.sigClicked.connect(self._choose)
        state.selection_changed.connect(self._draw)

    def prepare(self) -> Callable[[Scope], Roofline]:
        part = self.state.current.part
        return lambda scope: roofline_of(part, scope)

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
        device = self._devices[self.device.currentIndex()]
        with QSignalBlocker(self.peak), QSignalBlocker(self.bandwidth):
            self.peak.setValue(device.peak_tflops.get(self.dtype.currentText(), device.peak_tflops["fp16"]))
            self.bandwidth.setValue(device.bandwidth_tib_s)
        self._draw()

    def _edit_peaks(self) -> None:
        """Edits go to a copy at the end of the list, so that the published figures stay as they are."""
        base = self._devices[self.device.currentIndex()]
        edited = Device(
            "Edited", base.peak_tflops | {self.dtype.currentText(): self.peak.value()}, self.bandwidth.value()
        )
        self._devices = [*known_devices(), edited]
        with QSignalBlocker(self.device):
            if self.device.count() < len(self._devices):
                self.device.addItem(edited.name)
            self.device.setCurrentIndex(len(self._devices) - 1)
        self._draw()

    def _draw(self) -> None:
        roofline, dtype = self._roofline, self.dtype.currentText()
        if roofline is None or not self.isVisible():
            return
        reset_plot(self.plot, "operations per byte", "TFLOP/s")
        self.plot.setLogMode(True, True)
        rows = np.flatnonzero(roofline.dtype.equals(dtype))
        device = Device("", {dtype: self.peak.value()}, self.bandwidth.value())
        across = np.append(roofline.intensity[rows], device.ridge(dtype))
        xs = np.array([across.min() / 3, device.ridge(dtype), across.max() * 3])
        self.plot.plot(xs, device.attainable_tflops(xs, dtype), pen=pg.mkPen(theme().ink, width=1))
        ys = np.append(roofline.tflops[rows], device.attainable_tflops(xs, dtype))
        for side, values in (("bottom", xs), ("left", ys)):
            self.plot.getAxis(side).setTicks([_round_ticks(values)])
        self.caption.setText(roofline_caption(roofline, device, dtype))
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

    def _choose(self, _: Any, points: Any) -> None:
        self.state.select_task(int(points[0].data()))


def _round_ticks(values: Floats) -> list[tuple[float, str]]:
    """Plain numbers on a logarithmic axis, few enough to read."""
    low, high = np.log10([values.min(), values.max()]).tolist()
    multiples = (1, 2, 5) if high - low < 2.5 else (1,)
    ticks = [multiple * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for multiple in multiples]
    return [(math.log10(tick), f"{tick:,.10g}") for tick in ticks]
