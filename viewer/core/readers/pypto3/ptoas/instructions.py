"""Which pipe each tile instruction runs on, and which of its tiles it writes."""

from collections.abc import Sequence
from typing import NamedTuple

from viewer.core.messages import N_
from viewer.core.model.kernel_code import CorePipe
from viewer.core.readers.pypto3.ptoas.refusal import NotUnderstoodError

BUFFERS = {"Vec": "UB", "Mat": "L1", "Left": "L0A", "Right": "L0B", "Acc": "L0C", "Bias": "BT"}
"""By the compiler's name for a memory space."""

_BY_VECTOR_SOURCES = (
    "TEXPANDS TCI TTRI",
    "TABS TADDS TANDS TCMPS TCOLEXPAND TCOLMAX TCOLMIN TCOLPROD TCOLSUM TCVT TDIVS TEXP TFILLPAD TFILLPAD_EXPAND "
    "TFILLPAD_INPLACE TFMODS TLOG TLRELU TMAXS TMINS TMULS TNEG TNOT TORS TRECIP TRELU TREMS TROWARGMAX TROWARGMIN "
    "TROWEXPAND TROWMAX TROWMIN TROWPROD TROWSUM TRSQRT TSHLS TSHRS TSQRT TSUBS TTRANS TXORS",
    "TADD TADDSC TAND TCMP TCOLEXPANDADD TCOLEXPANDDIV TCOLEXPANDMAX TCOLEXPANDMIN TCOLEXPANDMUL TCOLEXPANDSUB TDIV "
    "TFMOD TMAX TMIN TMUL TOR TPARTADD TPARTMAX TPARTMIN TPARTMUL TPRELU TREM TROWEXPANDADD TROWEXPANDDIV "
    "TROWEXPANDMAX TROWEXPANDMIN TROWEXPANDMUL TROWEXPANDSUB TSELS TSHL TSHR TSUB TSUBSC TXOR",
    "TADDC TSEL TSUBC",
)
_VECTOR_SOURCES = {name: count for count, names in enumerate(_BY_VECTOR_SOURCES) for name in names.split()}
"""How many tiles follow the destination and are read. One more after those is scratch."""
_CUBE_SOURCES = {"TMATMUL": 2, "TMATMUL_ACC": 3, "TMATMUL_BIAS": 3, "TGEMV": 2, "TGEMV_ACC": 3, "TGEMV_BIAS": 3}
_LOADS, _STORES, _MOVES = ("TLOAD", "TPOP"), ("TSTORE", "TPUSH"), ("TMOV", "TEXTRACT")
_STORE_PIPES = {"UB": CorePipe.MTE3, "L1": CorePipe.MTE3, "L0C": CorePipe.FIX}
_MOVE_PIPES = {
    ("L1", "L0A"): CorePipe.MTE1,
    ("L1", "L0B"): CorePipe.MTE1,
    ("L1", "BT"): CorePipe.MTE1,
    ("L0C", "L1"): CorePipe.FIX,
    ("UB", "UB"): CorePipe.V,
}
INSTRUCTIONS = frozenset([*_VECTOR_SOURCES, *_CUBE_SOURCES, *_LOADS, *_STORES, *_MOVES])


class Effect(NamedTuple):
    pipe: CorePipe
    reads: Sequence[int]
    writes: Sequence[int]
    """Both are places among the instruction's tiles."""


def effect_of(instruction: str, buffers: Sequence[str]) -> Effect:
    """`buffers` has that of each argument that is a tile."""
    count = len(buffers)
    if instruction in _LOADS and count == 1:
        return Effect(CorePipe.MTE2, [], [0])
    if instruction in _STORES and count == 1 and buffers[0] in _STORE_PIPES:
        return Effect(_STORE_PIPES[buffers[0]], [0], [])
    if instruction in _MOVES and count == 2 and (buffers[1], buffers[0]) in _MOVE_PIPES:
        return Effect(_MOVE_PIPES[buffers[1], buffers[0]], [1], [0])
    if _CUBE_SOURCES.get(instruction) == count - 1:
        return Effect(CorePipe.M, range(1, count), [0])
    sources = _VECTOR_SOURCES.get(instruction)
    if sources is not None and count - sources in (1, 2) and set(buffers) == {"UB"}:
        return Effect(CorePipe.V, range(1, sources + 1), [0, *range(sources + 1, count)])
    raise NotUnderstoodError(N_("an instruction has operands that are not understood"))
