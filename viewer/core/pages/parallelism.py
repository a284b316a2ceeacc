"""What a job's stages and experts show, in a few sentences above their tables."""

from collections.abc import Callable, Iterator

import numpy as np

from viewer.core import units
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.experts import expert_loads
from viewer.core.cluster.stages import pipeline_stages
from viewer.core.messages import _
from viewer.core.model.arrays import Floats, largest
from viewer.core.pages.page import Page, whole_percent
from viewer.core.pages.text import RichText, faint, join, sentence
from viewer.core.tables.experts import EXPERTS
from viewer.core.tables.spec import JobTable
from viewer.core.tables.stages import STAGES

_NOTABLE_SHARE = 0.05
"""Of the experts' time. Shorter waits are noise."""
_MOST_OF_IT, _FAR_MORE = 0.75, 2.5
_MOST_RANKS_PRINTED = 32


def _about_stages(cluster: Cluster) -> Iterator[RichText]:
    if stages := [stage for stage in pipeline_stages(cluster) if stage.bubble_ns >= 0 and stage.step_ns > 0]:
        worst = max(stages, key=lambda stage: stage.bubble_ns)
        message = _("**Stage {number}** has the largest bubble: it waits {time} a step for other stages, or {share}.")
        share = whole_percent(worst.bubble_ns / worst.step_ns)
        yield sentence(message, number=worst.number, time=units.duration(worst.bubble_ns), share=share)
        yield faint(_("Some bubble is left even between equal stages, while the pipeline fills and drains."))
    else:
        yield join(_("Nothing tells the waits in sends and receives from their transfers, so the bubbles are unknown."))


def _about_experts(cluster: Cluster) -> Iterator[RichText]:
    loads = expert_loads(cluster)
    dispatch_ns, combine_ns, experts_ns = (
        float(np.nan_to_num(times_ns).mean())
        for times_ns in (loads.dispatch_wait_ns, loads.combine_wait_ns, loads.experts_ns)
    )

    def culprit(caused_ns: Floats) -> int | None:
        """The one that causes far more than its share of the waiting."""
        caused_ns = np.nan_to_num(caused_ns)
        is_clear = caused_ns.max() > min(_MOST_OF_IT * caused_ns.sum(), _FAR_MORE * caused_ns.mean())
        return int(caused_ns.argmax()) if is_clear else None

    def name(row: int) -> str:
        return cluster.records[int(loads.members[row])].name

    if np.isnan(loads.dispatch_wait_ns).all():
        yield join(_("The waits in dispatch and combine are unknown without the other ranks."))
    elif max(dispatch_ns, combine_ns) <= _NOTABLE_SHARE * experts_ns:
        yield sentence(_("**The experts are evenly loaded**: the ranks hardly wait in dispatch or combine."))
    if combine_ns > _NOTABLE_SHARE * experts_ns:
        yield sentence(_("On average, a rank waits **{time} a step in combine**."), time=units.duration(combine_ns))
        if (row := culprit(loads.combine_caused_ns)) is not None and loads.load[row] > 0:
            message = _("The longest wait is for **{rank}**, whose experts take {load} times the mean.")
            yield sentence(message, rank=name(row), load=f"{loads.load[row]:.2f}")
        elif np.nan_to_num(loads.combine_caused_ns).any():
            yield join(_("No one rank is the cause: which has the busiest experts varies."))
    if dispatch_ns > _NOTABLE_SHARE * experts_ns:
        message = _("On average, a rank waits **{time} a step in dispatch**.")
        yield sentence(message, time=units.duration(dispatch_ns))
        if (row := culprit(loads.dispatch_caused_ns)) is not None:
            yield sentence(_("The longest wait is for **{rank}**, which comes late."), rank=name(row))
    if loads.is_inferred:
        yield faint(_("Dispatch and combine are inferred from their order."))


_ABOUT: dict[str, Callable[[Cluster], Iterator[RichText]]] = {STAGES.name: _about_stages, EXPERTS.name: _about_experts}
PARALLELISM_TABLES = (STAGES, EXPERTS)


def lead_of(spec: JobTable, cluster: Cluster) -> RichText:
    """The sentences above one of `PARALLELISM_TABLES`, for a job that it applies to."""
    return join(*_ABOUT[spec.name](cluster), separator=" ")


def write_parallelism(page: Page, cluster: Cluster) -> None:
    for spec in PARALLELISM_TABLES:
        if spec.applies_to_job(cluster):
            rows = spec.rows(cluster, None)
            page.heading(_(spec.title))
            page.paragraph(lead_of(spec, cluster))
            if spec is EXPERTS and len(rows.table) > _MOST_RANKS_PRINTED:
                loads = expert_loads(cluster)
                caused_ns = np.nan_to_num(loads.dispatch_caused_ns) + np.nan_to_num(loads.combine_caused_ns)
                page.table(rows.table.take(largest(caused_ns, _MOST_RANKS_PRINTED)), spec.shown_columns(rows))
                message = _("These are the {count} that cause the most waiting; --json has all.")
                page.paragraph(message.format(count=_MOST_RANKS_PRINTED))
            else:
                page.table(rows.table, spec.shown_columns(rows))
