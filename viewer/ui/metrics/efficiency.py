"""The Efficiency tab: each operator and shape against the device's peaks."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QLineEdit

from viewer.core.analysis.efficiency.workloads import SHAPE_FORMS, Workload, Workloads, with_typed_shape
from viewer.core.analysis.prose import translated
from viewer.core.analysis.scope import Scope
from viewer.core.errors import RefusalError
from viewer.core.messages import _
from viewer.core.tables.efficiency import EFFICIENCY
from viewer.core.tables.problems import PROBLEMS
from viewer.core.tables.spec import Rows
from viewer.ui.metrics.device_picker import DevicePicker
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state.view_state import ViewState


class EfficiencyTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, EFFICIENCY)
        self._workloads: Workloads | None = None
        self._workload: Workload | None = None
        self.device, self.shape = DevicePicker(state), QLineEdit(placeholderText=_("Type its shape: M×N×K bf16"))
        self.shape.setToolTip(_(SHAPE_FORMS))
        self.shape.setAccessibleName(_("Shape"))
        self.shape.hide()
        tip = _("Save a row for each matmul problem, with the command that tunes it")
        self.problems_button = self.export_button_for(PROBLEMS.name, _("Problems to Tune…"), tip)
        self.problems_button.set_icon("ph.wrench")
        self.buttons.insertWidget(0, self.device)
        self.buttons.insertWidget(self.buttons.indexOf(self.export_button), self.problems_button)
        self.footer.addWidget(self.shape)
        self.shape.returnPressed.connect(self._take_shape)

    def prepare(self) -> Callable[[Scope], tuple[Rows, Workloads]]:
        rows, request = super().prepare(), self.request()
        return lambda scope: (rows(scope), request.efficiency.workloads)

    def present(self, result: tuple[Rows, Workloads]) -> None:
        rows, self._workloads = result
        super().present(rows)
        self.problems_button.setVisible(any(workload.matmul for workload in self._workloads.distinct))
        if len(rows.table) == 1:
            self._offer_shape(0)

    def forget(self) -> None:
        self._workloads = self._workload = None
        self.shape.hide()
        super().forget()

    def choose(self, table_row: int) -> None:
        self._offer_shape(table_row)
        super().choose(table_row)

    def title_of(self, table_row: int) -> str:
        workload = self._workload_of(table_row)
        return f"{workload.op_type} {translated(workload.size)}".strip()

    def _workload_of(self, table_row: int) -> Workload:
        assert self._workloads
        assert self.rows.tasks
        return self._workloads.distinct[int(self._workloads.of_task[self.rows.tasks[table_row][0]])]

    def _offer_shape(self, table_row: int) -> None:
        self._workload = self._workload_of(table_row)
        self.shape.setText(self.state.hints.shapes.get(self._workload.key, ""))
        self.shape.setVisible(self._workload.takes_a_shape)

    def _take_shape(self) -> None:
        """An empty one takes back what was typed."""
        if self._workload is None:
            return
        hints, text = self.state.hints, self.shape.text().strip()
        try:
            if text:
                with_typed_shape(self._workload, text)
        except RefusalError as error:
            self.state.runner.announced.emit(_(error.message))
        else:
            self.state.set_hints(replace(hints, shapes={**hints.shapes, self._workload.key: text}))
