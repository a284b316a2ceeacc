"""The analyses of a part that depend on what the other ranks of its job recorded."""

from dataclasses import dataclass
from functools import cached_property

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.diagnosis.verdict import Verdict, verdict_of
from viewer.core.analysis.scope import scope_of
from viewer.core.analysis.structure.times import peer_waits_by_group_ns
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import waits_by_task_ns
from viewer.core.model.arrays import Ints


@dataclass(frozen=True, eq=False)
class AnalysesInJob:
    """Each is computed when first asked for."""

    analyses: Analyses
    cluster: Cluster | None

    @cached_property
    def waits_by_task_ns(self) -> Ints:
        return waits_by_task_ns(self.analyses.part, self.cluster)

    @cached_property
    def waits_by_group_ns(self) -> Ints | None:
        times = self.analyses.group_times
        return peer_waits_by_group_ns(self.analyses.part, times.totals, self.waits_by_task_ns) if times else None

    @cached_property
    def verdict(self) -> Verdict:
        """On the whole run."""
        return verdict_of(self.analyses, scope_of(self.analyses.part), self.waits_by_task_ns)
