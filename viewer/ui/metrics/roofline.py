"""The Roofline view: each kernel of known work against the peaks of a device that the user picks or edits."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from viewer.core.analysis.efficiency.roofline import Roofline, roofline_of
from viewer.core.analysis.scope import Scope
from viewer.core.messages import Message, _
from viewer.core.pages.efficiency import point_hint, roofline_caption
from viewer.core.tables.efficiency import EFFICIENCY
from viewer.core.tables.kernel_counters import ROOFLINE
from viewer.ui.metrics.buttons import HeaderButton
from viewer.ui.metrics.device_picker import DevicePicker
from viewer.ui.metrics.roofline_chart import RooflineChart
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, faint_label, row
from viewer.ui.widgets.page_view import tooltip


class RooflineTab(Tab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._roofline: Roofline | None = None
        self.device, self.dtype = DevicePicker(state), QComboBox()
        self.peak = QDoubleSpinBox(minimum=0.1, maximum=100_000, decimals=1, suffix=" TFLOP/s")
        self.bandwidth = QDoubleSpinBox(minimum=0.01, maximum=1000, singleStep=0.1, suffix=" TiB/s")
        self.chart, self.caption = RooflineChart(self._hint), faint_label(wrap=True)
        self.caption.setContentsMargins(8, 2, 8, 4)
        self.export_button = HeaderButton(
            "ph.export", _("Export…"), _("Save these figures, for the whole part"), self._export
        )
        self.dtype.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        for button in (self.device, self.export_button):
            button.show_title(True)
        for box, name in (
            (self.dtype, _("Data type")),
            (self.peak, _("Compute roof")),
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
        counts = Counter(result.dtype.tolist())
        with QSignalBlocker(self.dtype):
            self.dtype.clear()
            self.dtype.addItems([dtype for dtype, _count in counts.most_common()])
            self.dtype.setCurrentText(chosen)
        self._take_peaks()

    def forget(self) -> None:
        self._roofline = None
        self.chart.clear()

    def _take_peaks(self) -> None:
        if self._roofline is None:
            return
        dtype = self.dtype.currentText()
        device = self._roofline.roofs(dtype)
        with QSignalBlocker(self.peak), QSignalBlocker(self.bandwidth):
            self.peak.setValue(device.peak_tflops[dtype])
            self.bandwidth.setValue(device.bandwidth_tib_s)
        for control in (self.device, self.peak, self.bandwidth):
            control.setVisible(not self._roofline.is_recorded(dtype))
        self._draw()

    def _edit_peaks(self) -> None:
        """Edits go to a copy, so that the published figures stay as they are."""
        if self._roofline:
            base = self._roofline.efficiency.device
            peaks = base.peak_tflops | {self.dtype.currentText(): self.peak.value()}
            edited = replace(base, name=Message("Edited"), peak_tflops=peaks, bandwidth_tib_s=self.bandwidth.value())
            self.state.set_hints(replace(self.state.hints, device=edited))

    def _export(self) -> None:
        is_counted = self._roofline and self._roofline.counted_under(self.dtype.currentText()) is not None
        self.state.export(self, (ROOFLINE if is_counted else EFFICIENCY).name)

    def _hint(self, task: int) -> str:
        part, roofline = self.state.current.part, self._roofline
        return tooltip(point_hint(part, roofline, self.dtype.currentText(), task)) if roofline else ""

    def _draw(self) -> None:
        roofline, dtype, state = self._roofline, self.dtype.currentText(), self.state
        if roofline is None or not self.isVisible():
            return
        self.chart.draw(roofline, dtype, state.colouring, state.selection.task)
        self.caption.setText(roofline_caption(roofline, dtype))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()
