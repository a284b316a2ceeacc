"""What every page that gives the answer starts from."""

from functools import cached_property

from viewer.core import units
from viewer.core.analysis.diagnosis.division import Spent
from viewer.core.analysis.diagnosis.verdict import verdict_of
from viewer.core.analysis.efficiency.rates import NO_HINTS, UserHints
from viewer.core.analysis.scope import TimeRange, scope_of
from viewer.core.analysis.structure.mfu import GroupMfu
from viewer.core.cluster.cluster import Cluster
from viewer.core.messages import _
from viewer.core.model.arrays import NEVER, NO_TIME, Ints, sum_by
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import whole_percent
from viewer.core.pages.text import RichText, shortened
from viewer.core.workspace.analysed import AnalysedPart

_LONGEST_NAME = 28


class Diagnosis(Evidence):
    """A part's evidence, with the verdict on its whole run or on a range of it."""

    def __init__(
        self,
        analysed: AnalysedPart,
        time_range: TimeRange | None = None,
        cluster: Cluster | None = None,
        hints: UserHints = NO_HINTS,
    ) -> None:
        super().__init__(analysed)
        self.time_range = time_range if self.part.tasks.span_ns else None
        self.scope, self.cluster = scope_of(self.part, self.time_range), cluster
        self.in_job, self._hints = analysed.in_job(cluster), hints
        self._peer_waits_ns = self.in_job.waits_by_task_ns
        if self.time_range:
            self.verdict, unrecorded_ns = verdict_of(self.analyses, self.scope, self._peer_waits_ns), 0
        else:
            self.verdict = self.in_job.verdict
            unrecorded_ns = self.verdict.division.time_ns(Spent.UNRECORDED_WORK)
        self.backlog_ns = min(unrecorded_ns, self.analyses.backlog_ns)
        """The wait for work from before the capture. The division leaves it out, so as to be about the steps."""
        self.division = self.verdict.division.less(Spent.UNRECORDED_WORK, self.backlog_ns)

    @cached_property
    def mfu(self) -> GroupMfu | None:
        return self.analyses.mfu(self._hints)

    @property
    def peer_waits_in_range_ns(self) -> Ints:
        """How long each task is known to have waited for other ranks, whether or not computing hid it."""
        start_ns, window = self.part.tasks.start_ns, self.time_range or (NO_TIME, NEVER)
        wait_ns: Ints = (start_ns + self._peer_waits_ns.clip(min=0)).clip(*window) - start_ns.clip(*window)
        return wait_ns

    def percent(self, *spent: Spent) -> str:
        """A share of the time, rounded as the headline's bar rounds it."""
        return whole_percent(self.division.share(*spent))

    def longest_operator(self, tasks: Ints) -> RichText:
        """A link to those of the tasks that have the name with the most time."""
        names = self.part.tasks.name if self.part.calls else self.part.tasks.op_type
        ids = names.ids[tasks]
        alike = tasks[ids == sum_by(ids, self.scope.time_ns[tasks], len(names.values)).argmax()]
        name = names[int(alike[0])] or _("unnamed")
        return self.tasks(shortened(units.bare_name(name), _LONGEST_NAME), alike, name)
