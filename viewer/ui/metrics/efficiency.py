"""The Efficiency tab: each operator and shape against the device's peaks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pyarrow.compute as pc
from PySide6.QtWidgets import QLineEdit

from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.efficiency.workloads import SHAPE_FORMS, Workload, with_typed_shape
from viewer.core.analysis.efficiency_tables import Shapes, shapes_of
from viewer.core.analysis.prose import translated
from viewer.core.analysis.scope import Scope
from viewer.core.errors import RefusalError
from viewer.core.export.kinds import EXPORTS
from viewer.core.messages import _
from viewer.ui.metrics.columns import SHAPE_COLUMNS, pipe_columns
from viewer.ui.metrics.device_picker import DevicePicker
from viewer.ui.metrics.table_tab import TableTab
from viewer.ui.state import ViewState
from viewer.ui.widgets.cells import Column
from viewer.ui.widgets.controls import column, row, tool_button
from viewer.ui.widgets.saving import TABLE_FORMATS


class EfficiencyTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "shapes", _("Filter shapes"))
        self._result: tuple[Efficiency, Shapes] | None = None
        self._chosen: Workload | None = None
        self.device, self.shape = DevicePicker(state), QLineEdit(placeholderText=_("Type its shape: M×N×K bf16"))
        self.shape.setToolTip(_(SHAPE_FORMS))
        self.shape.setFixedWidth(210)
        self.filter.setMaximumWidth(160)
        tip = _("Save a row for each matmul problem, with the command that tunes it")
        self.problems_button = tool_button(_("Problems to Tune…"), tip, self._export_problems)
        controls = row(self.device, self.filter, self.count, self.shape, None, self.problems_button, self.export_button)
        self.setLayout(column(controls, self.table, grow=self.table))
        self.shape.hide()
        self.shape.returnPressed.connect(self._take_shape)
        self.table.row_chosen.connect(self._choose)
        state.givens_changed.connect(self.invalidate)

    def prepare(self) -> Callable[[Scope], tuple[Efficiency, Shapes]]:
        analyses, givens = self.state.current.analyses, self.state.givens

        def work(scope: Scope) -> tuple[Efficiency, Shapes]:
            efficiency = analyses.efficiency(givens)
            shapes = shapes_of(analyses, efficiency, scope)
            shape = pc.coalesce(*(shapes.table[name].cast("string") for name in ("size", "input_shapes")))
            return efficiency, replace(shapes, table=shapes.table.append_column("shape", shape))

        return work

    def present(self, result: tuple[Efficiency, Shapes]) -> None:
        self._result, table = result, result[1].table
        assumption = Column("assumption", _("Assumption"), _, widest_px=420)
        sizes = {own.size: translated(own.size) for own in result[0].workloads.distinct}
        columns = (
            replace(own, show=lambda text: sizes.get(text, text)) if own.name == "shape" else own
            for own in SHAPE_COLUMNS
        )
        self.table.show_table(table, (*columns, *pipe_columns(table), assumption))
        self.problems_button.setVisible(any(own.matmul for own in result[0].workloads.distinct))
        if len(table) == 1:
            self._offer_shape(0)

    def forget(self) -> None:
        self._result = self._chosen = None
        self.shape.hide()
        super().forget()

    def _choose(self, table_row: int) -> None:
        if self._result:
            workload = self._offer_shape(table_row)
            title = f"{workload.op_type} {translated(workload.size)}".strip()
            self.state.select_tasks(self._result[1].tasks[table_row], title)

    def _offer_shape(self, table_row: int) -> Workload:
        assert self._result
        efficiency, shapes = self._result
        self._chosen = workload = efficiency.workloads.distinct[int(shapes.workload[table_row])]
        self.shape.setText(self.state.givens.shapes.get(workload.key, ""))
        self.shape.setVisible(workload.takes_a_shape)
        return workload

    def _take_shape(self) -> None:
        """An empty one takes back what was typed."""
        if self._chosen is None:
            return
        givens, text = self.state.givens, self.shape.text().strip()
        try:
            if text:
                with_typed_shape(self._chosen, text)
        except RefusalError as error:
            self.state.jobs.announced.emit(_(error.message))
        else:
            self.state.set_givens(replace(givens, shapes={**givens.shapes, self._chosen.key: text}))

    def _export_problems(self) -> None:
        write = partial(EXPORTS["problems"], self.state.current.analyses, self.state.givens)
        self.state.saver.save(self, "problems", TABLE_FORMATS, write)
