"""What the rules for task graphs share."""

import numpy as np

from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Margin, needed
from viewer.core.analysis.tiling.options import merge_value
from viewer.core.analysis.tiling.settings import settings_of_task
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.edits import literal
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.part import Part
from viewer.core.model.program import Program
from viewer.core.model.tasks import Edges
from viewer.core.model.timeline import Lane
from viewer.core.model.traits import Engine

SMALL_NS = 10_000
"""A task under this is too short to split, and costs about as much to dispatch as to run."""
_ERROR_WITHOUT_SHAPES = 3
_NO_PROGRAM = N_("it needs the run's program.json")


def needed_program(context: AdviceContext) -> Program:
    needed(context.part.calls and context.analyses.core_loads, OTHER_KIND)
    return needed(context.part.program, _NO_PROGRAM)


def recorded_graph(context: AdviceContext) -> Edges:
    needed(context.analyses.core_loads, OTHER_KIND)
    return needed(context.part.edges, context.part.capture.how_to_record_graph or OTHER_KIND)


def margin_without_shapes(context: AdviceContext, tasks: Ints) -> Margin:
    """For a retile that is priced from today's task times alone, though it would change them."""
    if (path := context.analyses.path) is None:
        return Margin(_ERROR_WITHOUT_SHAPES)
    return Margin(_ERROR_WITHOUT_SHAPES, most_ns=int((path.wait_ns + path.run_ns)[np.isin(path.task, tasks)].sum()))


def is_spilling(context: AdviceContext, task: int) -> bool:
    """Then neither a larger tile nor a merge is advised, as both take more room."""
    compiled = context.part.tables.get(CompiledKernels)
    places = compiled.of_task[task].tolist() if compiled else []
    return any(use.spills for place in places for use in context.analyses.buffer_uses[place])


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
        return Message("the kernel's tiling")
    tiles = [own.tile for own in settings_of_task(context.tile_settings, int(tasks[0])) if own.is_cube == is_cube]
    name = "set_cube_tile_shapes" if is_cube else "set_vec_tile_shapes"
    return Message("{setting} (now {tile})", setting=name, tile=str(tiles[0])) if tiles else name


def merge_setting(part: Part, tasks: Ints, option: str) -> str:
    """A pass option, with the key that stands for these tasks, or else a value for all."""
    groups = part.calls.merge_groups(int(tasks[0])) if part.calls else []
    if key := next((group.hash_order for group in groups if group.setting == option), None):
        return Message("{setting} at the hashOrder key {key}", setting=option, key=key)
    return Message("{setting}, such as {value}", setting=option, value=literal(merge_value(part, option, 2, True)))
