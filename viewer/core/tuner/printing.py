"""Cases in words."""

import re

from viewer.core.model.sweep import FIXED_FIELDS, TILE_FIELDS, Sweep
from viewer.core.model.tiling import tile_side
from viewer.core.tuner.ranking import LAUNCH_OPTIONS

_PRINTED_FIELDS = (*FIXED_FIELDS[:5], *TILE_FIELDS, *FIXED_FIELDS[5:])


def case_block(sweep: Sweep, row: int) -> str:
    """A case as the tuner prints it."""
    names = [*_PRINTED_FIELDS, *(name for name in sweep.extras if sweep.cells[name][row])]
    return "".join(f"{name:>20} : {sweep.cells[name][row]}\n" for name in names)


def catlass_types(sweep: Sweep, case: int) -> str:
    """A case's tiles and swizzle as the lines of a CATLASS kernel. Empty if it names no tiles."""
    lines = []
    for level in ("L1", "L0"):
        sides = [tile_side(sweep.cells[f"{level.lower()}_tile_shape"][case], axis) for axis in range(3)]
        if not all(sides):
            return ""
        lines.append(f"using {level}TileShape = GemmShape<{', '.join(sides)}>;\n")
    if swizzle := re.fullmatch(r"swizzle(\d+)x(\d+)", sweep.cells["swizzle"][case]):
        scheduler = f"Gemm::Block::GemmIdentityBlockSwizzle<{swizzle[1]}, {swizzle[2]}>"
        lines.append(f"using BlockScheduler = typename {scheduler};\n")
    return "".join(lines)


def text_to_paste(sweep: Sweep, case: int) -> str:
    """A case's CATLASS types; or else its name, and the launch options that the name leaves out."""
    options = (f"{field}={value}" for field in LAUNCH_OPTIONS if (value := sweep.text(field)[case]))
    return catlass_types(sweep, case).rstrip() or "\n".join([configuration_name(sweep, case), *options])


def configuration_name(sweep: Sweep, case: int) -> str:
    """The description, without the types and layouts that make CATLASS's so long."""
    cells = sweep.cells
    if not (sweep.kind[case] and cells["l0_tile_shape"][case] and cells["description"][case].startswith("catlass_")):
        return cells["description"][case] or f"case {cells['case_id'][case]}"
    tiles = f"L1 {cells['l1_tile_shape'][case]}, L0 {cells['l0_tile_shape'][case]}"
    return ", ".join(filter(None, [sweep.kind[case], tiles, cells["swizzle"][case]]))
