"""The Structure tab: time by iteration, phase, layer and module, as a tree to unfold."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.analysis.scope import Scope
from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.mfu import GroupMfu
from viewer.core.analysis.structure.time_tree import Branch, BranchKey, Rest, TimeTree, first_unfolded, groups_within
from viewer.core.messages import _, in_a_row
from viewer.core.model.arrays import Ints
from viewer.core.pages.standouts import standouts_line
from viewer.core.pages.structure import BAR_HUES, bar_labels, caveats_line
from viewer.core.tables.structure import STRUCTURE
from viewer.core.workspace.in_job import AnalysesInJob
from viewer.ui.metrics.buttons import ChoiceButton, HeaderButton
from viewer.ui.metrics.tab import Tab
from viewer.ui.metrics.tree_table import TreeTable
from viewer.ui.preferences.theme import canvas_font, theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, faint_label
from viewer.ui.widgets.plots import LegendEntry, PlotLegend


class _MadeTree(NamedTuple):
    top: list[Branch]
    mfu: GroupMfu | None = None
    unfolded: frozenset[BranchKey] = frozenset()
    remark: str = ""


class StructureTab(Tab):
    """The tree is of the groups that were selected elsewhere. Choosing one of its own rows leaves it as it is."""

    is_limited_to_groups = False

    def __init__(self, state: ViewState) -> None:
        self._roots: Ints | None = None
        self._is_choosing = False
        self._shown_keys: list[BranchKey] = []
        super().__init__(state)
        self.table, self.legend, self.hint = TreeTable(state.runner), PlotLegend(), faint_label(wrap=True)
        self.table.setAccessibleName(_(STRUCTURE.title))
        self.table.setAccessibleDescription(_("Right unfolds a row, and Left folds it."))
        self.merging: ChoiceButton[bool] = ChoiceButton("ph.stack", _("What the rows are"))
        self.merging.offer([(True, _("Peers merged")), (False, _("Every group"))])
        self.columns_button = HeaderButton("ph.columns", "", _("Choose the columns"))
        self.columns_button.setMenu(self.table.columns_menu)
        self.export_button = self.export_button_for(STRUCTURE.name)
        for button in (self.merging, self.columns_button, self.export_button):
            self.buttons.addWidget(button)
        self.hint.setFont(canvas_font())
        self.hint.setContentsMargins(6, 2, 4, 0)
        self.setLayout(column(self.table, self.legend, self.hint, grow=self.table))

        self.merging.chosen.connect(self._start_afresh)
        self.table.row_chosen.connect(self._choose)
        state.scope_changed.connect(self._follow_groups)
        state.selection_changed.connect(self._follow_selection)
        state.hints_changed.connect(self.invalidate)
        state.cluster_changed.connect(self.invalidate)

    def applies(self, analyses: Analyses) -> bool:
        """Marked steps with nothing inside them are in the Steps tab."""
        structure = analyses.structure
        if not structure:
            return False
        return bool((structure.tier != Tier.ITERATION).any() or Tier.ITERATION in structure.labels.inferred)

    def invalidate(self) -> None:
        if not self._is_choosing:
            super().invalidate()

    def prepare(self) -> Callable[[Scope], _MadeTree]:
        state = self.state
        return partial(_tree_of, state.current.in_job(state.cluster), state.hints, self._roots, self.merging.value)

    def present(self, result: _MadeTree) -> None:
        if (keys := [branch.key for branch in result.top]) != self._shown_keys:
            self._shown_keys, self.table.unfolded = keys, set(result.unfolded)
        self.table.show_tree(result.top, result.mfu)
        pieces_ns = zip(*(branch.bar_ns for branch in result.top), strict=True)
        uses = zip(bar_labels(*result.top), BAR_HUES, pieces_ns, strict=False)
        self.legend.show_entries(LegendEntry(theme().palette[hue], title) for title, hue, ns in uses if any(ns))
        self.hint.setText(result.remark)
        self.hint.setVisible(bool(result.remark))
        self._follow_selection()

    def forget(self) -> None:
        self._roots, self._shown_keys = None, []
        self.table.show_tree([], None)

    def _start_afresh(self) -> None:
        self._shown_keys = []
        self.invalidate()

    def _choose(self, row: int) -> None:
        branch, state = self.table.branch(row), self.state
        self._is_choosing = True
        if branch.rest is None:
            state.select_groups(branch.groups, branch.title)
        elif branch.rest is not Rest.IDLE:
            state.select_tasks(branch.tasks_of_rest(state.current.part.tasks), branch.title)
        elif branch.groups[0] >= 0:
            state.select_groups(branch.groups)
        self._is_choosing = False

    def _follow_groups(self) -> None:
        if not self._is_choosing:
            self._roots = self.state.within.groups if self.state.within else None

    def _follow_selection(self) -> None:
        if not self._is_choosing:
            groups, rows = self.state.selection.groups, self.table.source.tree_rows
            alike = (place for place, row in enumerate(rows) if _stands_for(row.branch, groups))
            self.table.follow(next(alike, None))


def _stands_for(branch: Branch, groups: Ints) -> bool:
    return branch.rest is None and len(branch.groups) == len(groups) and np.array_equal(np.sort(branch.groups), groups)


def _tree_of(
    in_job: AnalysesInJob, hints: UserHints, roots: Ints | None, merges_peers: bool, scope: Scope
) -> _MadeTree:
    """It takes no filter: the time of the tasks left out would read as idle."""
    analyses = in_job.analyses
    peers, mfu = analyses.peers, analyses.mfu(hints)
    if peers is None or mfu is None:
        return _MadeTree([])
    tree = TimeTree(peers, mfu.times, analyses.standouts, merges_peers, in_job.waits_by_group_ns)
    if roots is None and scope.time_range:
        roots = groups_within(tree.structure, *scope.time_range)
    top = tree.top(roots)
    remark = in_a_row(
        "" if top else _("No group lies wholly within the range."),
        "" if scope.passes.all() else _("The filter does not apply here."),
        standouts_line(tree.structure, analyses.standouts),
        caveats_line(mfu),
    )
    return _MadeTree(top, mfu, frozenset(first_unfolded(top)), remark)
