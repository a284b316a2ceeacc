"""The list of changes that the What-if view replays."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QMenu, QSizePolicy, QSpinBox, QWidget

from viewer.core.analysis.breakdown.operators import types_by_time
from viewer.core.messages import Message, _
from viewer.core.pages.evidence import task_count
from viewer.core.pages.text import shortened
from viewer.core.whatif.changes import (
    KINDS,
    MOST_CORES,
    USUAL_FACTOR,
    AddEdge,
    AddMissingEdges,
    EvenStages,
    MoveLayers,
    RemoveEdge,
    ScaleCommunication,
    ScaleSelection,
    ScaleType,
)
from viewer.core.whatif.scenario import MOST_FACTOR, Change
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import TaskKeys
from viewer.ui.widgets.controls import IconButton, column, menu_text, plain_label, row
from viewer.ui.widgets.page_view import tooltip

_MOST_TYPES = 25

Editor = QDoubleSpinBox | QSpinBox | QLineEdit


class ChangeList(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[QWidget, tuple[Change, dict[str, Editor]]] = {}
        """Each row's change as it was added, and the editors of its fields."""
        self._layout = column(None, margin=5)
        self.setLayout(self._layout)

    def listed(self) -> list[Change]:
        """The changes as they are edited. One counts once all its fields are filled in."""
        changes = []
        for change, editors in self.rows.values():
            values = {name: box.text() if isinstance(box, QLineEdit) else box.value() for name, box in editors.items()}
            if "" not in values.values():
                changes.append(replace(change, **values))
        return changes

    def restore(self, changes: Sequence[Change]) -> None:
        self.clear()
        for change in changes:
            self.add(change)

    def offer(self, menu: QMenu, analysed: AnalysedPart, selection: Selection) -> None:
        """Fill a menu with the changes that make sense for this part."""

        def entry(parent: QMenu, text: str, change: Change, is_enabled: bool = True) -> None:
            parent.addAction(menu_text(text), partial(self.add, change)).setEnabled(is_enabled)

        part, analyses = analysed.part, analysed.analyses
        selected = selection.tasks if selection.task is None else np.array([selection.task])
        types, names = menu.addMenu(_("Scale an Operator Type")), types_by_time(part)[:_MOST_TYPES]
        for name in dict.fromkeys([*part.tasks.op_type.take(selected[:1]).tolist(), *names]):
            entry(types, shortened(name), ScaleType(name, USUAL_FACTOR))
        title = selection.title or task_count(len(selected)) if selection.task is None else part.title(selection.task)
        scaling = ScaleSelection(title, USUAL_FACTOR, part.tasks.key_numbers(selected))
        entry(menu, _("Scale the Selection"), scaling, len(selected) > 0)
        for text, change in (offer for kind in KINDS for offer in kind.offers(analyses)):
            entry(menu, _(text), change)
        if analyses.is_timed_graph:
            menu.addSeparator()
            pairs = selection.edges or [selected.tolist() if len(selected) == 2 else ()]
            ends = [part.label(task) for task in pairs[0]] or ["", ""]
            entry(menu, _("Add an Edge"), AddEdge(*ends))
            entry(menu, _("Remove an Edge"), RemoveEdge(*ends))
            has_missing = any(finding.absent_edges for finding in analysed.report.findings)
            entry(menu, _("Add the Edges That the Findings Miss"), AddMissingEdges(), has_missing)

    def offer_for_summaries(self, menu: QMenu) -> None:
        """Fill a menu for a job that left no timeline."""
        menu.addAction(_("Scale Communication"), partial(self.add, ScaleCommunication(USUAL_FACTOR)))

    def offer_for_stages(self, menu: QMenu, stages: Sequence[int]) -> None:
        if len(stages) > 1:
            menu.addSeparator()
            moves = menu.addMenu(_("Move Layers"))
            for source, target in (move for pair in pairwise(stages) for move in (pair, pair[::-1])):
                text = _("From Stage {source} to {target}").format(source=source, target=target)
                moves.addAction(text, partial(self.add, MoveLayers(source, target)))
            menu.addAction(_("Even Out the Stages"), partial(self.add, EvenStages()))

    def add(self, change: Change) -> None:
        fields = asdict(change)
        title = _(change.title).format(**fields) if change.title else fields["name"]
        title = _(title) if isinstance(title, Message) else title
        editors = {name: editor for name, value in fields.items() if (editor := self._editor(name, value))}
        line, label = QWidget(), plain_label(shortened(title, 30 if editors else 48))
        label.setToolTip(tooltip(title))
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        remove = IconButton("ph.x", _("Drop this change"))
        remove.clicked.connect(partial(self._remove, line))
        for editor in editors.values():
            editor.setAccessibleName(title)
        line.setLayout(row(label, *editors.values(), remove, grow=label))
        self._layout.insertWidget(len(self.rows), line)
        self.rows[line] = change, editors
        self.changed.emit()

    def scale_tasks(self, title: str, keys: TaskKeys, factor: float) -> None:
        self.add(ScaleSelection(title, factor, keys.numbers))

    def clear(self) -> None:
        for line in list(self.rows):
            self._remove(line)

    def drop(self, kind: type[Change]) -> None:
        for line in [line for line, (change, _editors) in self.rows.items() if isinstance(change, kind)]:
            self._remove(line)

    def _editor(self, field: str, value: Any) -> Editor | None:
        """The editor of a change's field, if a field of that name can be edited."""
        box: QDoubleSpinBox | QSpinBox
        if field in ("source", "target"):
            end = QLineEdit(value, placeholderText=_("from") if field == "source" else _("to"))
            end.setFixedWidth(72)
            end.editingFinished.connect(self.changed)
            return end
        if field == "factor":
            box = QDoubleSpinBox(prefix="× ", maximum=MOST_FACTOR, singleStep=0.1, decimals=3)
            box.setToolTip(_("It multiplies time, so 0.5 is twice as fast"))
        elif field == "count":
            box = QSpinBox(minimum=1, maximum=MOST_CORES)
        else:
            return None
        box.setValue(value)
        box.valueChanged.connect(self.changed)
        return box

    def _remove(self, line: QWidget) -> None:
        del self.rows[line]
        self._layout.removeWidget(line)
        line.hide()
        line.deleteLater()
        self.changed.emit()
