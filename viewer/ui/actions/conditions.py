"""What must be in view for an action to make sense."""

from PySide6.QtGui import QAction

from viewer.core.cluster.records import collective_tasks
from viewer.core.model.part import Starts
from viewer.core.model.tasks import Role
from viewer.core.tables.registry import KERNEL_TABLES
from viewer.core.tables.spec import PartTable
from viewer.ui.controllers.pass_moves import current_dumps
from viewer.ui.state.view_state import ViewState
from viewer.ui.workbench.bar import WorkbenchTab
from viewer.ui.workbench.workbench import Workbench


class Conditions:
    def __init__(self, state: ViewState, workbench: Workbench) -> None:
        self._state, self._workbench = state, workbench

    def always(self) -> bool:
        return True

    def shows_trace(self) -> bool:
        return self._state.is_open and self._workbench.shows_trace

    def shows_time(self) -> bool:
        """The timeline is in view, with the run's time on its axis and not a kernel's cycles."""
        return self.shows_trace() and not self._state.kernel

    def shows_part(self) -> bool:
        return self._state.is_open and self._workbench.tab.is_about_a_part

    def shows_lanes(self) -> bool:
        """Of a trace, or of one that is still loading."""
        return self.shows_trace() or self._workbench.shows_preview

    def shows_a_timeline(self) -> bool:
        return self.shows_lanes() or self.shows_compared_runs()

    def shows_compared_runs(self) -> bool:
        return self._workbench.shows_comparison and self._workbench.comparison_view.state.answer is not None

    def shows_run(self) -> bool:
        tab = self._workbench.tab
        return self._state.is_open and (tab.is_about_a_part or tab is WorkbenchTab.CLUSTER)

    def shows_input(self) -> bool:
        """One that is whole."""
        return self.can_close() and not self._workbench.shows_preview

    def can_close(self) -> bool:
        return self._state.is_open or self._workbench.tab is not WorkbenchTab.TRACE

    def shows_query(self) -> bool:
        return self._workbench.shows_query

    def is_querying(self) -> bool:
        return self._workbench.query_view.is_running

    def has_query_result(self) -> bool:
        return self._workbench.query_view.result is not None

    def can_report(self) -> bool:
        return self.shows_input() and not self.shows_query() and not self._workbench.summariser.is_working

    def has_other_views(self) -> bool:
        return len(self._workbench.tabs) > 1

    def has_sweep(self) -> bool:
        return self._state.workspace.sweep is not None

    def allows_on_trial(self, action: QAction) -> bool:
        return self._workbench.sweep_in_view is not None and action.isEnabled()

    def can_go_back(self) -> bool:
        return self.shows_run() or self._workbench.leads_back_to_trials

    def has_cluster(self) -> bool:
        return self._workbench.summariser.cluster is not None

    def has_other_runs(self) -> bool:
        return self.shows_run() and len(self._state.workspace.runs) > 1

    def has_other_parts(self) -> bool:
        return self.shows_run() and len(self._state.current.run.part_names) > 1

    def has_assumed_clock_rate(self) -> bool:
        return self.shows_run() and self._state.current.outer.part.capture.assumed_ticks_per_us is not None

    def has_assumed_core_count(self) -> bool:
        return self.shows_run() and self._state.current.outer.part.capture.assumed_cube_cores is not None

    def is_inside(self) -> bool:
        return self.shows_trace() and self._state.kernel is not None

    def has_run_figures(self) -> bool:
        return self.shows_run() and not self._state.kernel

    def has_steps(self) -> bool:
        return self.shows_trace() and self._state.current.has_steps

    def can_export(self, table: PartTable) -> bool:
        if self._state.kernel and table.name not in KERNEL_TABLES:
            return False
        return self.shows_part() and (not table.otherwise or table.applies(self._state.current.analyses))

    def has_tab(self, tab: WorkbenchTab) -> bool:
        return tab in self._workbench.tabs

    def has_pass_dumps(self) -> bool:
        return self.shows_trace() and current_dumps(self._state) is not None

    def has_critical_path(self) -> bool:
        return self.shows_trace() and self._state.current.analyses.chain is not None

    def has_finding_selected(self) -> bool:
        return self.shows_trace() and self._state.selection.finding is not None

    def has_slice_selected(self) -> bool:
        return self.shows_time() and self._state.selection.slice is not None

    def has_kernel_selected(self) -> bool:
        """One that computes, in a run that can be read again."""
        if not self.shows_trace() or (task := self._state.selection.task) is None:
            return False
        part, run = self._state.current.part, self._state.current.run
        return bool(part.kernels and run.files and part.tasks.is_work[task] and part.tasks.role[task] == Role.COMPUTE)

    def has_collective_selected(self) -> bool:
        state, task = self._state, self._state.selection.task
        if not self.shows_time() or task is None or state.cluster is None:
            return False
        return task in collective_tasks(state.current.part)

    def is_corrected(self) -> bool:
        return self.shows_trace() and self._state.current.run.source.starts != Starts()

    def can_undo_alignment(self) -> bool:
        return self.shows_time() and self._state.workspace.can_undo_alignment
