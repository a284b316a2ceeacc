"""The pipe that an operation of `program.json` runs on, which no field names."""

import re
from functools import lru_cache

from viewer.core.model.kernel_code import CorePipe
from viewer.core.model.program import DEVICE_MEMORY

PIPES_BY_NUMBER = {
    0: CorePipe.S,
    1: CorePipe.V,
    2: CorePipe.M,
    3: CorePipe.MTE1,
    4: CorePipe.MTE2,
    5: CorePipe.MTE3,
    10: CorePipe.FIX,
}
ALL_PIPES = 6
OFF_CHIP = frozenset({DEVICE_MEMORY, "workspace", "host"})
_TOUCHES_NO_DATA = re.compile(r"VIEW|VIEW_TYPE|ASSEMBLE|RESHAPE|NOP|HUB|PHASE[12]|.*_ALLOC")
_BY_OPCODE = (
    (re.compile("BITSORT|SORTUB|RANGE"), (CorePipe.S, CorePipe.V)),
    (re.compile("GATHER|PERMUTE|PERMUTE_ELEMENT"), (CorePipe.S, CorePipe.MTE2)),
    (re.compile("CONCAT_C"), (CorePipe.MTE1, CorePipe.FIX)),
    (re.compile("SCATTER|SCATTER_ELEMENT|S_.*|SHMEM_.*"), (CorePipe.S, CorePipe.S)),
    (re.compile("At?_MUL.*|CONV2D|CONV3D|CONV_ADD"), (CorePipe.M, CorePipe.M)),
    (re.compile("L1_COPY_OUT|L1_COPY_UB|L1_LOOP_ENHANCE|FIX_COPY_IN_QUANT_PRE"), (CorePipe.FIX, CorePipe.FIX)),
)


@lru_cache(maxsize=1024)
def has_pipe(opcode: str) -> bool:
    return not _TOUCHES_NO_DATA.fullmatch(opcode)


@lru_cache(maxsize=4096)
def pipes_of(opcode: str, read: frozenset[str], written: frozenset[str]) -> tuple[CorePipe, CorePipe]:
    """The pipes that an operation starts and ends on, given the memories of its operands."""
    for pattern, pipes in _BY_OPCODE:
        if pattern.fullmatch(opcode):
            return pipes
    if "L0C" in read:
        pipe = CorePipe.FIX
    elif written & OFF_CHIP or ("UB" in read and "L1" in written):
        pipe = CorePipe.MTE3
    elif read & OFF_CHIP:
        pipe = CorePipe.MTE2
    else:
        pipe = CorePipe.MTE1 if "L1" in read else CorePipe.V
    return pipe, pipe
