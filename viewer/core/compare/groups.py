"""Names each task's row after its phase, layer or module."""

import re

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.messages import N_, _
from viewer.core.model.columns import Text
from viewer.core.model.tasks import Role

_ELSEWHERE = {
    Tier.PHASE: N_("work in no phase"),
    Tier.LAYER: N_("work outside the layers"),
    Tier.MODULE: N_("work in no module"),
}
_COMMUNICATION = N_("communication")
_OF_A_GROUP = f": {_COMMUNICATION}"
_PHASES = {phase.key: phase for phase in Phase}


def group_rows(analyses: Analyses, tier: Tier) -> Text | None:
    """None if no task has such a group. A group's collectives get a row of their own, as they mostly wait."""
    if analyses.structure is None:
        return None
    labels = analyses.structure.labels
    if tier is Tier.MODULE:
        groups = labels.module
    elif tier is Tier.PHASE:
        groups = Text(labels.phase + 1, ("", *_PHASES))
    else:
        groups = Text(labels.layer + 1, ("", *(f"layer {layer}" for layer in range(labels.layer.max(initial=0) + 1))))
    if not groups.where(bool).any():
        return None
    own = [name or _ELSEWHERE[tier] for name in groups.values]
    collectives = [name + _OF_A_GROUP if name else _COMMUNICATION for name in groups.values]
    is_collective = analyses.part.tasks.role == Role.COMMUNICATION
    return Text.of([*own, *collectives]).take(np.where(is_collective, groups.ids + len(own), groups.ids))


def row_in_words(row: str) -> str:
    """A group's row in the reader's language. Any other name is returned as it is."""
    if row.endswith(_OF_A_GROUP):
        return _("{group}: communication").format(group=row_in_words(row.removesuffix(_OF_A_GROUP)))
    if layer := re.fullmatch(r"layer (\d+)", row):
        return _("layer {number}").format(number=layer[1])
    if row in _PHASES:
        return _PHASES[row].label.lower()
    return _(row) if row in (*_ELSEWHERE.values(), _COMMUNICATION) else row
