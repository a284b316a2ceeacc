"""A stand-in for PyPTO, with its signatures. A kernel's synthetic time is whatever it passes to `spend`."""

from pypto import frontend
from pypto.frontend.parser.entry import IN_FORCE, spend

__all__ = ["IN_FORCE", "frontend", "set_cube_tile_shapes", "set_pass_options", "set_vec_tile_shapes", "spend"]
__version__ = "0.2.0"


def set_vec_tile_shapes(*shapes):
    IN_FORCE["vec"] = list(shapes)


def set_cube_tile_shapes(m, k, n, enable_split_k=False):
    IN_FORCE["cube"] = [list(m), list(k), list(n), enable_split_k]


def set_pass_options(*, vec_nbuffer_setting=None, cube_l1_reuse_setting=None, cube_nbuffer_setting=None):
    IN_FORCE.update({name: value for name, value in locals().items() if value is not None})
