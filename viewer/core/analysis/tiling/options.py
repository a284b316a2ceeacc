"""The values of PyPTO's merge options, with keys that the run's own version takes."""

from collections.abc import Mapping

from viewer.core.model.part import Part
from viewer.core.model.program import Release

VEC_NBUFFER, CUBE_NBUFFER, CUBE_L1_REUSE = "vec_nbuffer_setting", "cube_nbuffer_setting", "cube_l1_reuse_setting"
_ALL, _INDEPENDENT, _NAMED_ALL = -1, -2, "DEFAULT"

MergeValue = dict[int | str, int]


def takes_named_keys(part: Part) -> bool:
    """The keys "DEFAULT" and "func8_0" came with the swimlane's hints, which name them."""
    groups = (group for groups in (part.calls.merge_sets if part.calls else ()) for group in groups)
    return any(group.hash_order.startswith("func") for group in groups)


def merge_value(
    part: Part, option: str, count: int, independent: bool = False, today: Mapping[int | str, object] | None = None
) -> MergeValue:
    """The value that merges `count` alike subgraphs of every group.

    Vector subgraphs that share neither a producer nor a consumer are `independent`. Only integer keys reach those, and
    from 0.2.0 on. No version lets the two kinds of key mix, so the kind that the kernel uses `today` is kept.
    """
    release = part.program.release if part.program else Release.UNKNOWN
    if independent and option == VEC_NBUFFER and count > 1 and release is not Release.V0_1:
        return {_INDEPENDENT: 1, _ALL: count}
    keys = list(today or ())
    is_named = any(str(key).startswith(("func", _NAMED_ALL)) for key in keys)
    has_numbers = any(isinstance(key, int) for key in keys)
    return {_NAMED_ALL if is_named or (takes_named_keys(part) and not has_numbers) else _ALL: count}
