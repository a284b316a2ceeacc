"""Has the advice on the job in view worked out, in the background."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, QTimer

from viewer.core.analysis.efficiency.rates import NO_HINTS
from viewer.core.messages import _
from viewer.core.workspace.job_advice import AdvisedJob, advise_on_job, faults_of_job, is_quick_to_read
from viewer.ui.controllers.summariser import Summariser
from viewer.ui.state.view_state import ViewState


@dataclass
class _Progress:
    """How far one job's advice has come."""

    asked: tuple[object, ...]
    wants_every_rank: bool
    has_priced_faults: bool = False
    advised: AdvisedJob | None = None
    failure: str = ""


class JobAdviser(QObject):
    """The faults come first, as they need little reading. A large job's ranks are all read only when that is asked."""

    def __init__(self, state: ViewState, summariser: Summariser) -> None:
        super().__init__(state)
        self._state, self._summariser = state, summariser
        self._jobs: dict[object, _Progress] = {}
        self._current: _Progress | None = None
        self._timer = QTimer(self, singleShot=True, interval=0)  # the panes are filled first
        self._timer.timeout.connect(self._go_on)
        for signal in (state.cluster_changed, state.part_changed, state.sweep_changed, state.hints_changed):
            signal.connect(self._follow)
        state.runner.ended.connect(self._notice_end)

    @property
    def is_a_job(self) -> bool:
        return self._current is not None

    @property
    def is_complete(self) -> bool:
        return bool(self._state.job_advice and self._state.job_advice.report.is_complete)

    @property
    def remark(self) -> str:
        """Why there is not yet all of the advice. It is empty once there is."""
        if self._current is None or self.is_complete:
            return ""
        if self._state.runner.is_running(self) or self._timer.isActive():
            return _("Looking for what to change in the whole job…")
        return self._current.failure or _("The Advice view reads every rank, and says what else to change.")

    def read_every_rank(self) -> None:
        if self._current and not self.is_complete and not self._current.failure:
            self._current.wants_every_rank = True
            if not self._state.runner.is_running(self):
                self._timer.start()
                self._announce()

    def _follow(self) -> None:
        state, job, cluster = self._state, self._summariser.job, self._summariser.cluster
        self._jobs = {plan: kept for plan, kept in self._jobs.items() if plan in state.workspace.clusters}
        progress = None
        if job and cluster and len(cluster.records) > 1:
            asked = cluster, state.hints if self._summariser.run else NO_HINTS, state.workspace.matmul_sweep
            progress = self._jobs.get(job.plan)
            if progress is None or progress.asked != asked:
                progress = self._jobs[job.plan] = _Progress(asked, is_quick_to_read(job))
        if progress is not self._current:
            self._current = progress
            state.runner.cancel(self)
            self._timer.start()
            self._announce()

    def _go_on(self) -> None:
        state, summariser, progress = self._state, self._summariser, self._current
        job, cluster, options = summariser.job, summariser.cluster, summariser.worker_options
        if progress and job and cluster and not (self.is_complete or progress.failure):
            if not progress.has_priced_faults:
                state.runner.start(self, partial(faults_of_job, job, cluster, options), self._take, self._fail)
            elif progress.wants_every_rank:
                hints = state.hints if summariser.run else NO_HINTS
                work = partial(advise_on_job, job, hints, state.workspace.matmul_sweep, options)
                state.runner.start(self, work, self._take, self._fail)
        self._announce()

    def _take(self, advised: AdvisedJob | None) -> None:
        assert self._current
        self._current.advised, self._current.has_priced_faults = advised, True
        self._timer.start()
        self._announce()

    def _fail(self, message: str) -> None:
        assert self._current
        self._current.failure = message
        self._announce()

    def _notice_end(self, key: object) -> None:
        if key is self:  # the user may have cancelled it
            self._announce()

    def _announce(self) -> None:
        self._state.job_advice = self._current.advised if self._current else None
        self._state.job_advice_changed.emit()
