"""Cases in words."""

from viewer.core.model.sweep import FIXED_FIELDS, TILE_FIELDS, Sweep

_PRINTED_FIELDS = (*FIXED_FIELDS[:5], *TILE_FIELDS, *FIXED_FIELDS[5:])


def case_block(sweep: Sweep, row: int) -> str:
    """A case as the tuner prints it."""
    names = [*_PRINTED_FIELDS, *(name for name in sweep.extras if sweep.cells[name][row])]
    return "".join(f"{name:>20} : {sweep.cells[name][row]}\n" for name in names)


def configuration_name(sweep: Sweep, case: int) -> str:
    """The description, without the types and layouts that make CATLASS's so long."""
    cells = sweep.cells
    if not (sweep.kind[case] and cells["l0_tile_shape"][case] and cells["description"][case].startswith("catlass_")):
        return cells["description"][case] or f"case {cells['case_id'][case]}"
    tiles = f"L1 {cells['l1_tile_shape'][case]}, L0 {cells['l0_tile_shape'][case]}"
    return ", ".join(filter(None, [sweep.kind[case], tiles, cells["swizzle"][case]]))
