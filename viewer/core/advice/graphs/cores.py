"""What the rules for task graphs share."""

import numpy as np

from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Margin, needed
from viewer.core.analysis.tiling.options import merge_value
from viewer.core.analysis.tiling.settings import settings_of_task
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.edits import literal
from viewer.core.model.part import Part
from viewer.core.model.program import Program
from viewer.core.model.tasks import Edges
from viewer.core.model.timeline import Lane
from viewer.core.model.traits import Engine

SMALL_NS = 10_000
"""A task under this is too short to split, and costs about as much to dispatch as to run."""
WITHOUT_SHAPES = Margin(3)
"""For a retile that is priced from today's task times alone, though it would change them."""
_NO_PROGRAM = N_("it needs the run's program.json")


def needed_program(context: AdviceContext) -> Program:
    needed(context.part.calls and context.analyses.core_loads, OTHER_KIND)
    return needed(context.part.program, _NO_PROGRAM)


def recorded_graph(context: AdviceContext) -> Edges:
    needed(context.analyses.core_loads, OTHER_KIND)
    return needed(context.part.edges, context.part.capture.how_to_record_graph or OTHER_KIND)


def cores_of(part: Part, tasks: Ints) -> tuple[Lane, Ints]:
    """The core that the first of them ran on, and the lanes of all such cores."""
    core = part.lanes[part.slices.lane[part.tasks.first_slice[tasks[0]]]]
    return core, np.flatnonzero([lane.core_type == core.core_type for lane in part.lanes])


def core_name(core: Lane) -> str:
    return {Engine.CUBE: Message("cube"), Engine.VECTOR: Message("vector")}.get(core.engine, core.core_type)


def tile_setting(context: AdviceContext, tasks: Ints) -> str:
    """The call that tiles them, with its present arguments where the program has them."""
    is_cube = cores_of(context.part, tasks)[0].engine is Engine.CUBE
    if context.part.calls is None:
        return Message("the tile shape")
    tiles = [own.tile for own in settings_of_task(context.tile_settings, int(tasks[0])) if own.is_cube == is_cube]
    name = "set_cube_tile_shapes" if is_cube else "set_vec_tile_shapes"
    return Message("{setting} (now {tile})", setting=name, tile=str(tiles[0])) if tiles else name


def merge_setting(part: Part, tasks: Ints, option: str) -> str:
    """A pass option, with the key that stands for these tasks, or else a value for all."""
    groups = part.calls.merge_groups(int(tasks[0])) if part.calls else []
    if key := next((group.hash_order for group in groups if group.setting == option), None):
        return Message("{setting} at the hashOrder key {key}", setting=option, key=key)
    return Message("{setting}, such as {value}", setting=option, value=literal(merge_value(part, option, 2, True)))
