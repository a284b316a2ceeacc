"""The list of changes that the What-if tab replays."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QMenu, QSizePolicy, QSpinBox, QWidget

from viewer.core.analysis.operators import types_by_time
from viewer.core.messages import N_, _
from viewer.core.model.tasks import Role
from viewer.core.pages.evidence import task_count
from viewer.core.pages.text import shortened
from viewer.core.whatif.changes import MOST_CORES, MOST_FACTOR
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import TaskKeys
from viewer.core.workspace.what_if import WhatIf
from viewer.ui.widgets.controls import column, menu_text, plain_label, row, tool_button
from viewer.ui.widgets.page_view import tooltip

_MOST_TYPES, _USUAL_FACTOR = 25, 0.5
_FACTOR_TIP = N_("It multiplies time, so 0.5 is twice as fast")


class ChangeList(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[QWidget, Callable[[WhatIf], None]] = {}
        """Each with how it adds itself to the question."""
        self._layout = column(None)
        self.setLayout(self._layout)

    def what_if(self) -> WhatIf:
        what_if = WhatIf()
        for add_to in self.rows.values():
            add_to(what_if)
        return what_if

    def restore(self, what_if: WhatIf) -> None:
        self.clear()
        for name, factor in what_if.types:
            self.scale_type(name, factor)
        for title, keys, factor in what_if.selections:
            self.scale_tasks(title, keys, factor)
        for add, factor in (
            (self.scale_host, what_if.host),
            (self.scale_communication, what_if.communication),
            (self.scale_dispatch, what_if.dispatch),
        ):
            if factor != 1:
                add(factor)
        for core_type, count in what_if.cores.items():
            self.change_cores(core_type, count)
        for is_added, edges in ((True, what_if.added_edges), (False, what_if.removed_edges)):
            for source, target in edges:
                self.change_edge(is_added, source, target)
        if what_if.adds_missing_edges:
            self.add_missing_edges()

    def offer(self, menu: QMenu, analysed: AnalysedPart, selection: Selection) -> None:
        """Fill a menu with the changes that make sense for this part."""
        part, analyses = analysed.part, analysed.analyses
        selected = selection.tasks if selection.task is None else np.array([selection.task])
        types, names = menu.addMenu(_("Scale an Operator Type")), types_by_time(part)[:_MOST_TYPES]
        for name in dict.fromkeys([*part.tasks.op_type.take(selected[:1]).tolist(), *names]):
            types.addAction(menu_text(shortened(name)), partial(self.scale_type, name, _USUAL_FACTOR))
        title = selection.title or task_count(len(selected)) if selection.task is None else part.title(selection.task)
        scale_selection = partial(self.scale_tasks, title, TaskKeys(part.tasks.key_numbers(selected)), _USUAL_FACTOR)
        menu.addAction(_("Scale the Selection"), scale_selection).setEnabled(len(selected) > 0)
        if len(analyses.host_calls):
            menu.addAction(_("Scale the Host"), partial(self.scale_host, _USUAL_FACTOR))
        if (part.tasks.role == Role.COMMUNICATION).any():
            menu.addAction(_("Scale Communication"), partial(self.scale_communication, _USUAL_FACTOR))
        menu.addAction(_("Scale Dispatch"), partial(self.scale_dispatch, _USUAL_FACTOR))
        for load in analyses.core_loads:
            text = _("Change the {type} Cores").format(type=menu_text(load.core_type))
            menu.addAction(text, partial(self.change_cores, load.core_type, load.cores))
        if analyses.is_timed_graph:
            menu.addSeparator()
            pairs = selection.edges or [selected.tolist() if len(selected) == 2 else ()]
            ends = [part.label(task) for task in pairs[0]] or ["", ""]
            menu.addAction(_("Add an Edge"), partial(self.change_edge, True, *ends))
            menu.addAction(_("Remove an Edge"), partial(self.change_edge, False, *ends))
            has_missing = any(finding.absent_edges for finding in analysed.report.findings)
            menu.addAction(_("Add the Edges That the Findings Miss"), self.add_missing_edges).setEnabled(has_missing)

    def scale_type(self, name: str, at_first: float) -> None:
        factor = self._factor_box(at_first)
        self._add(name, [factor], lambda what_if: what_if.types.append((name, factor.value())))

    def scale_tasks(self, title: str, keys: TaskKeys, at_first: float) -> None:
        factor = self._factor_box(at_first)
        self._add(title, [factor], lambda what_if: what_if.selections.append((title, keys, factor.value())))

    def scale_host(self, at_first: float) -> None:
        factor = self._factor_box(at_first)

        def add_to(what_if: WhatIf) -> None:
            what_if.host *= factor.value()

        self._add(_("Host"), [factor], add_to)

    def scale_communication(self, at_first: float) -> None:
        factor = self._factor_box(at_first)

        def add_to(what_if: WhatIf) -> None:
            what_if.communication *= factor.value()

        self._add(_("Communication"), [factor], add_to)

    def scale_dispatch(self, at_first: float) -> None:
        factor = self._factor_box(at_first)

        def add_to(what_if: WhatIf) -> None:
            what_if.dispatch *= factor.value()

        self._add(_("Dispatch"), [factor], add_to)

    def change_cores(self, core_type: str, at_first: int) -> None:
        count = QSpinBox(minimum=1, maximum=MOST_CORES, value=at_first)
        count.valueChanged.connect(self.changed)
        title = _("{type} cores").format(type=core_type)
        self._add(title, [count], lambda what_if: what_if.cores.update({core_type: count.value()}))

    def change_edge(self, is_added: bool, source: str, target: str) -> None:
        """It counts once both ends are filled in."""
        ends = [QLineEdit(source, placeholderText=_("from")), QLineEdit(target, placeholderText=_("to"))]
        for end in ends:
            end.setFixedWidth(72)
            end.editingFinished.connect(self.changed)

        def add_to(what_if: WhatIf) -> None:
            if all(keys := [end.text() for end in ends]):
                (what_if.added_edges if is_added else what_if.removed_edges).append(keys)

        self._add(_("Add edge") if is_added else _("Remove edge"), [*ends], add_to)

    def add_missing_edges(self) -> None:
        def add_to(what_if: WhatIf) -> None:
            what_if.adds_missing_edges = True

        self._add(_("Add the missing edges"), [], add_to)

    def clear(self) -> None:
        for line in list(self.rows):
            self._remove(line)

    def _factor_box(self, at_first: float) -> QDoubleSpinBox:
        box = QDoubleSpinBox(prefix="× ", maximum=MOST_FACTOR, singleStep=0.1, decimals=3)
        box.setValue(at_first)
        box.setToolTip(_(_FACTOR_TIP))
        box.valueChanged.connect(self.changed)
        return box

    def _add(self, title: str, editors: list[QWidget], add_to: Callable[[WhatIf], None]) -> None:
        line, label = QWidget(), plain_label(shortened(title, 30))
        label.setToolTip(tooltip(title))
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        remove = tool_button("✕", _("Drop this change"), partial(self._remove, line))
        line.setLayout(row(label, *editors, remove, grow=label))
        self._layout.insertWidget(len(self.rows), line)
        self.rows[line] = add_to
        self.changed.emit()

    def _remove(self, line: QWidget) -> None:
        del self.rows[line]
        self._layout.removeWidget(line)
        line.hide()
        line.deleteLater()
        self.changed.emit()
