"""Has the ranks of the job in view summarised and joined, in the background."""

from functools import partial

from PySide6.QtCore import QObject

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.records import collective_tasks
from viewer.core.messages import _
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.run import Run
from viewer.ui.state.view_state import ViewState

_MANY_RANKS = 4


class Summariser(QObject):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._state, self.worker_options = state, WorkerOptions()
        self.job: Job | None = None
        self.failure, self._was_started = "", False
        for signal in (state.runs_changed, state.part_changed, state.emptied):
            signal.connect(self._follow)
        state.runner.ended.connect(self._notice_end)

    @property
    def cluster(self) -> Cluster | None:
        return self._state.workspace.clusters.get(self.job.plan) if self.job else None

    @property
    def run(self) -> Run | None:
        return next((run for run in self._state.workspace.runs if self.job and run.plan is self.job.plan), None)

    @property
    def is_working(self) -> bool:
        return self._state.runner.is_running(self)

    @property
    def has_several_ranks(self) -> bool:
        if self.job is None or self.run is None:
            return self.job is not None
        return len(self.run.part_names) + len(self.job.plan.summarised) > 1 and self._communicates

    @property
    def has_many_ranks(self) -> bool:
        return self.job is not None and self._communicates and (not self.run or len(self.job.ranks) >= _MANY_RANKS)

    def start(self) -> None:
        if job := self.job:
            self.failure = ""
            self._state.runner.start(
                self, partial(job.cluster, self.worker_options), partial(self._take, job), self._fail
            )
            self._state.runner.progressed.emit(self, _("Summarising ranks"), None)
            self._state.cluster_changed.emit()

    @property
    def _communicates(self) -> bool:
        """Otherwise there is nothing to join."""
        if self.job is None or self.job.plan.summarised:
            return self.job is not None
        return self._state.is_open and len(collective_tasks(self._state.current.part)) > 0

    def _follow(self) -> None:
        state, job = self._state, self._state.workspace.lone_job
        if state.is_open and state.current.part.kernels and not state.current.part.capture.is_simulated:
            job = Job(state.current.run.plan, state.current.run.source)
        if (job and job.plan) is not (self.job and self.job.plan):
            self.job, self.failure, self._was_started = job, "", False
            state.runner.cancel(self)
            state.cluster_changed.emit()
        if self.cluster is None and self._communicates and not self._was_started:
            self._was_started = True
            self.start()

    def _take(self, job: Job, cluster: Cluster) -> None:
        self._state.workspace.take_cluster(job, cluster)
        if cluster.clock_corrections_ns() and self._state.is_open:
            was_at_home = self._state.viewport.is_at_home
            self._state.catch_up()
            if was_at_home:
                self._state.viewport.go_home()
            self._state.runner.announced.emit(_("The ranks' clocks differ. The timeline now allows for that."))
        self._state.cluster_changed.emit()

    def _fail(self, message: str) -> None:
        self.failure = message
        self._state.cluster_changed.emit()

    def _notice_end(self, key: object) -> None:
        if key is self:
            self._state.cluster_changed.emit()
