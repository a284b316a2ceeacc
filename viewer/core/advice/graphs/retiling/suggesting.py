"""Turns the cost model's choices into advice: the edits, the words for them, and a remedy to replay."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from viewer.core import units
from viewer.core.advice.graphs.retiling.choosing import MERGE_OPTIONS, Retile, Symptom, retiles
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.analysis.tiling.options import merge_value
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Floats, Ints, gather
from viewer.core.model.edits import Edit, option_edit
from viewer.core.model.part import Part
from viewer.core.whatif.changes import Scaling, Trim

DISPATCH = (Wait.DEPENDENCY, Wait.CORE)


def retiles_for(context: AdviceContext, symptom: Symptom) -> Iterator[Retile]:
    """One for each stage at most. Where a tile and an option would both do, it is the tile unless that gains less."""
    found = [retile for retile in context.once(retiles) if retile.symptom is symptom]
    for stage in dict.fromkeys(retile.stage for retile in found):
        yield max((retile for retile in found if retile.stage is stage), key=lambda retile: retile.saving_ns)


def retile_suggestion(context: AdviceContext, retile: Retile, cause: str, action: str) -> Suggestion:
    part, factors = context.part, np.ones(len(context.part.tasks))
    for stage, cost in retile.costs.items():
        factors[stage.tasks] = retile.model.factor(stage, cost)
    edits, change = (_merge_edits if retile.tuning.merges else _tile_edits)(context, retile)
    stage, after = retile.stage, retile.after
    outcome = Message(
        "{name} should then run as {count:,} task of about {time}.",
        "{name} should then run as {count:,} tasks of about {time}.",
        name=stage.name,
        count=after.tasks * stage.steps,
        time=units.duration(after.task_ns),
    )
    changed = np.flatnonzero(factors != 1)
    return Suggestion(
        cause,
        Fix(action, _in_turn(change, outcome)),
        [Scaling(changed, factors[changed]), Trim(partial(_shortened_waits_ns, part, factors))],
        Message("these tasks and the waits for them take as long as a model of their loads and dispatch says"),
        stage.tasks,
        sources=context.sources_of(stage.tasks),
        is_estimated=True,
        is_bound=False,
        edits=edits,
        margin=retile.margin,
    )


def _tile_edits(context: AdviceContext, retile: Retile) -> tuple[tuple[Edit, ...], str]:
    setting, tiles = retile.stage.setting, retile.tuning.tiles
    change = (
        N_("Change the cube tile from {old} to {new}.")
        if setting.is_cube
        else N_("Change the vector tile from {old} to {new}.")
    )
    fused = (
        Message("PyPTO fused lines that have other tile calls with it, so change those too.") if len(tiles) > 1 else ""
    )
    words = _in_turn(Message(change, old=str(setting.tile), new=str(tiles[setting])), fused, setting.caveat)
    return tuple(own.edit(tile) for own, tile in tiles.items()), words


def _merge_edits(context: AdviceContext, retile: Retile) -> tuple[tuple[Edit, ...], str]:
    stage, ((is_cube, count),) = retile.stage, retile.tuning.merges.items()
    option, near = MERGE_OPTIONS[is_cube], stage.line.source
    use = context.source.option(near, option)
    today = use.value if use and isinstance(use.value, dict) else {}
    value = merge_value(context.part, option, count, independent=not is_cube, today=today)
    is_named = any(isinstance(key, str) for key in value)  # the two kinds of key do not mix
    value = {key: own for key, own in today.items() if isinstance(key, str) == is_named and key != -2} | value
    edit = context.source.option_edit(near, option, value) or option_edit(stage.setting.source, option, None, value)
    words = Message(
        "Set {option} to merge {count} tile into a task, where it now merges {today}.",
        "Set {option} to merge {count} tiles into a task, where it now merges {today}.",
        option=option,
        count=count,
        today=retile.before.merged,
    )
    return (edit,), words


def _shortened_waits_ns(part: Part, factors: Floats, network: Network) -> Ints:
    factor = gather(factors, work_of_events(part, network)[network.edges.target], 1.0)
    cut_ns: Ints = np.rint((1 - factor) * network.delay_ns.clip(min=0)).astype(np.int64)
    return np.where(np.isin(network.edges.kind, DISPATCH), cut_ns, 0)


def _in_turn(*sentences: str) -> str:
    """Those that are not empty, as one message."""
    return reduce(
        lambda first, second: Message("{first} {second}", first=first, second=second), filter(None, sentences)
    )
