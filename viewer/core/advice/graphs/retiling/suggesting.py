"""Turns the cost model's choices into advice: the edits, the words for them, and a remedy to replay."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from viewer.core import units
from viewer.core.advice.graphs.retiling.choosing import MERGE_OPTIONS, Retile, Symptom, retiles
from viewer.core.advice.graphs.retiling.stages import TileStage
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.analysis.replay.network import Network, Wait
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.analysis.tiling.options import merge_value
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Floats, Ints, distinct, gather
from viewer.core.model.edits import Edit, option_edit
from viewer.core.model.part import Part
from viewer.core.whatif.scenario import Scaling, Trim

DISPATCH = (Wait.DEPENDENCY, Wait.CORE)
_MOST_OUTCOMES = 2
_CHANGE_CUBE = N_("Change the cube tile from {old} to {new}.")
_CHANGE_VECTOR = N_("Change the vector tile from {old} to {new}.")


def retiles_for(context: AdviceContext, symptom: Symptom) -> Iterator[Retile]:
    """One for each stage at most. Where a tile and an option would both do, it is the one that gains more."""
    found = [retile for retile in context.once(retiles) if retile.symptom is symptom]
    for stage in dict.fromkeys(retile.stage for retile in found):
        yield max((retile for retile in found if retile.stage is stage), key=lambda retile: retile.saving_ns)


def retile_suggestion(context: AdviceContext, retile: Retile, cause: str, action: str) -> Suggestion:
    part, factors = context.part, np.ones(len(context.part.tasks))
    for stage, cost in retile.costs.items():
        factors[stage.tasks] = retile.model.factor(stage, cost)
    edits, sentences = (_merge_edits if retile.tuning.merges else _tile_edits)(context, retile)
    tasks = retile.stage.tasks if len(edits) == 1 else distinct(np.concatenate([stage.tasks for stage in retile.costs]))
    changed = np.flatnonzero(factors != 1)
    return Suggestion(
        cause,
        Fix(action, _in_turn(*sentences)),
        [Scaling(changed, factors[changed]), Trim(partial(_shortened_waits_ns, part, factors))],
        Message("these tasks and the waits for them take as long as a model of their loads and dispatch says"),
        tasks,
        sources=context.sources_of(tasks),
        is_estimated=True,
        is_bound=False,
        edits=edits,
        margin=retile.margin,
    )


def _outcome(retile: Retile, stage: TileStage) -> str:
    return Message(
        "{name} should then run as {count:,} task of about {time}.",
        "{name} should then run as {count:,} tasks of about {time}.",
        name=stage.name,
        count=retile.costs[stage].tasks * stage.steps,
        time=units.duration(retile.costs[stage].task_ns),
    )


def _tile_edits(context: AdviceContext, retile: Retile) -> tuple[tuple[Edit, ...], list[str]]:
    tiles = [
        (setting, retile.tuning.tiles[setting]) for setting in context.tile_settings if setting in retile.tuning.tiles
    ]
    sentences: list[str] = []
    for setting, tile in tiles:
        sentences.append(
            Message(_CHANGE_CUBE if tile.is_cube else _CHANGE_VECTOR, old=str(setting.tile), new=str(tile))
        )
        if stages := [stage for stage in retile.costs if stage.setting is setting]:
            stages.sort(key=retile.model.weight_ns.__getitem__, reverse=True)
            sentences += [_outcome(retile, stage) for stage in stages[:_MOST_OUTCOMES]]
        else:
            sentences.append(Message("That keeps its lines in the same tasks as their neighbours."))
    caveats = dict.fromkeys(setting.caveat for setting, _tile in tiles)
    return tuple(setting.edit(tile) for setting, tile in tiles), [*sentences, *caveats]


def _merge_edits(context: AdviceContext, retile: Retile) -> tuple[tuple[Edit, ...], list[str]]:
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
    return (edit,), [words, _outcome(retile, stage)]


def _shortened_waits_ns(part: Part, factors: Floats, network: Network) -> Ints:
    factor = gather(factors, work_of_events(part, network)[network.edges.target], 1.0)
    cut_ns: Ints = np.rint((1 - factor) * network.delay_ns.clip(min=0)).astype(np.int64)
    return np.where(np.isin(network.edges.kind, DISPATCH), cut_ns, 0)


def _in_turn(*sentences: str) -> str:
    """Those that are not empty, as one message."""
    return reduce(
        lambda first, second: Message("{first} {second}", first=first, second=second), filter(None, sentences)
    )
