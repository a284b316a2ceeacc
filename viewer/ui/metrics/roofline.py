"""The Roofline view: each matmul and attention against the peaks of a device that the user picks or edits."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDoubleSpinBox

from viewer.core.analysis.efficiency.roofline import Roofline, roofline_of
from viewer.core.analysis.scope import Scope
from viewer.core.messages import Message, _
from viewer.core.pages.efficiency import point_hint, roofline_caption
from viewer.core.tables.efficiency import EFFICIENCY
from viewer.ui.metrics.device_picker import DevicePicker
from viewer.ui.metrics.roofline_chart import RooflineChart
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, faint_label, narrow_combo, row
from viewer.ui.widgets.page_view import tooltip


class RooflineTab(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._roofline: Roofline | None = None
        self.device, self.dtype = DevicePicker(state), narrow_combo(4)
        self.peak = QDoubleSpinBox(minimum=0.1, maximum=100_000, decimals=1, suffix=" TFLOP/s")
        self.bandwidth = QDoubleSpinBox(minimum=0.01, maximum=1000, singleStep=0.1, suffix=" TiB/s")
        self.chart, self.caption = RooflineChart(self._hint), faint_label(wrap=True)
        self.caption.setContentsMargins(8, 2, 8, 4)
        self.export_button = self.export_button_for(EFFICIENCY.name)
        for button in (self.device, self.export_button):
            button.show_title(True)
        for box, name in (
            (self.dtype, _("Data type")),
            (self.peak, _("Cube roof")),
            (self.bandwidth, _("Memory roof")),
        ):
            box.setAccessibleName(name)
            box.setToolTip(name)
        controls = row(self.device, self.dtype, self.peak, self.bandwidth, None, self.export_button)
        self.setLayout(column(controls, self.chart, self.caption, grow=self.chart))

        self.dtype.currentIndexChanged.connect(self._take_peaks)
        state.hints_changed.connect(self.invalidate)
        for spin in (self.peak, self.bandwidth):
            spin.setKeyboardTracking(False)
            spin.valueChanged.connect(self._edit_peaks)
        self.chart.task_chosen.connect(state.select_task)
        state.looks_changed.connect(self._draw)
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
        self.chart.clear()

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

    def _hint(self, task: int) -> str:
        return tooltip(point_hint(self.state.current.part, self._roofline.efficiency, task)) if self._roofline else ""

    def _draw(self) -> None:
        roofline, dtype, state = self._roofline, self.dtype.currentText(), self.state
        if roofline is None or not self.isVisible():
            return
        device = replace(roofline.efficiency.device, peak_tflops={dtype: self.peak.value()})
        self.chart.draw(roofline, dtype, device, state.colouring, state.selection.task)
        self.caption.setText(roofline_caption(roofline, dtype))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()
