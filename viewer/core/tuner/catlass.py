"""How to tune one matmul with CATLASS. Its tuner only filters the kernels that were built, and few are by default."""

import json
import shlex
from itertools import product
from typing import NamedTuple

from viewer.core.analysis.efficiency.devices import Device
from viewer.core.analysis.kernels.matmuls import Matmul
from viewer.core.messages import N_
from viewer.core.tuner.from_trace import operand_cell

_CONFIG = "tools/library/scripts/search_space_config.py"
_BUILD = (
    "bash scripts/build.sh -DCATLASS_ARCH={architecture} -DCATLASS_LIBRARY_KERNELS={kernels} mstuner_catlass"
    ' && export PATH="$PWD/output/bin:$PATH" LD_LIBRARY_PATH="$PWD/output/lib64:$LD_LIBRARY_PATH"'
)
_ENTRY = """\
# For the end of {config}
@OperationRegistry.register_high_priority("{name}")
def register_{name}(manifest):
    m, n = (32, 256), (64, 256)
    sides = search_space.TileShapeRange(m, n, {l1_k}, m, n, {l0_k})
    fits = search_space.tile_shape_constraint_for_{pipeline}
    tiles = search_space.generate_tile_shapes(fits, manifest.arch, ({size}, {size}, 4), {stages}, 32, sides)
    tiles = [(l1, l0) for l1, l0 in tiles if l1[2] in {l1_k}]
    for layouts in {layouts}:
        types = zip({dtypes}, layouts)
        operands = [library.GemmTypeDescription(library.DataType[t], library.LayoutType[x]) for t, x in types]
        for l1, l0 in tiles:
            for swizzle in ("Gemm::Block::GemmIdentityBlockSwizzle<3, %d>" % way for way in (0, 1)):
                manifest.append(search_space.GemmOperation("{kernel}", l1, l0, *operands, swizzle))
"""
"""It keeps two depths of L1 tile, as one build takes at most 10,000 kernels, those of earlier entries included."""
_LAYOUTS = {"row": "RowMajor", "column": "ColumnMajor", "zN": "zN", "nZ": "nZ"}
_BYTES = {"int8": 1, "fp16": 2, "bf16": 2, "fp32": 4}
_FLOATS = ("fp16", "bf16", "fp32")


class _Kernel(NamedTuple):
    name: str
    pipeline: str
    stages: int | tuple[int, ...]
    """How many tiles each buffer holds at once, as that pipeline's constraint takes it."""


_BASIC = _Kernel("00_basic_matmul", "pingpong", 2)
_GROUPED = _Kernel("02_grouped_matmul_slice_m", "preload_async", (1, 2, 4, 2, 1))
_DEQUANTISING = _Kernel("12_quant_matmul", "preload_async", (1, 2, 2, 2, 1))
_BASIC_950 = "43_ascend950_basic_matmul"


class TunerSteps(NamedTuple):
    """What to do in a checkout of CATLASS. All three are empty if its tuner has no kernel for the matmul."""

    search_space: str = ""
    build: str = ""
    command: str = ""
    caveat: str = ""
    """Why there are no steps, or how the kernels differ from the matmul. Not yet translated."""

    @property
    def script(self) -> str:
        """All of them, for a shell. Unlike a here-document, it survives being copied with an indent."""
        lines = [shlex.quote(line) for line in self.search_space.splitlines()]
        entry = " \\\n".join([f"printf >> {_CONFIG} '%s\\n'", *lines]) if lines else ""
        return "\n".join(filter(None, [entry, self.build, self.command]))


def tuner_steps(matmul: Matmul, device: Device) -> TunerSteps:
    if device.chip == "950":
        return _steps_on_950(matmul)
    if matmul.is_grouped_by_k:
        return TunerSteps(caveat=N_("no command for an expert's weight gradient: the tuner would group m, and not k"))
    if not (kernel := _kernel_for(matmul)):
        return TunerSteps(caveat=N_("no command for a matmul whose types the tuner has no kernel for"))
    dtypes = (*matmul.dtypes[:2], "fp16") if kernel is _DEQUANTISING else matmul.dtypes
    choices = [[_LAYOUTS[layout]] if layout else ["RowMajor", "ColumnMajor"] for layout in matmul.layouts]
    kernels = _description_start(kernel, dtypes, matmul.layouts)
    filters = {"A": operand_cell(matmul, 0), "B": operand_cell(matmul, 1)}
    if kernel is not _DEQUANTISING:  # that one calls its accumulator C
        filters["C"] = f"{dtypes[2]}:row"
    differs = matmul.is_output_fractal or dtypes != matmul.dtypes
    return TunerSteps(
        _entry(kernel, dtypes, [*choices, ["RowMajor"]]),
        _BUILD.format(architecture=2201, kernels=kernels),
        _command(matmul, kernels, filters),
        N_("the tuner cannot write a matmul's output in its type or layout, and uses the nearest") if differs else "",
    )


def _steps_on_950(matmul: Matmul) -> TunerSteps:
    if set(matmul.dtypes) != {"fp32"} or matmul.group_count or not set(matmul.layouts) <= {"row", ""}:
        return TunerSteps(caveat=N_("no command on an Ascend 950, where the tuner has only a row-major fp32 kernel"))
    return TunerSteps("", _BUILD.format(architecture=3510, kernels=_BASIC_950), _command(matmul, _BASIC_950, {}))


def _kernel_for(matmul: Matmul) -> _Kernel | None:
    a, b, c = matmul.dtypes
    if (a == b and a in _FLOATS and c in _FLOATS) or (a, b, c) == ("int8", "int8", "int32"):
        return _GROUPED if matmul.group_count else _BASIC
    return _DEQUANTISING if a == b == "int8" and c in _FLOATS and not matmul.group_count else None


def _description_start(kernel: _Kernel, dtypes: tuple[str, str, str], layouts: tuple[str, str]) -> str:
    """What the wanted kernels' descriptions share. It ends where a square operand hides its layout."""
    start = kernel.name
    for dtype, layout in zip(dtypes, (*layouts, "row"), strict=True):
        start += f"_{dtype}x{_LAYOUTS.get(layout, '')}"
        if not layout:
            break
    return start


def _entry(kernel: _Kernel, dtypes: tuple[str, str, str], layouts: list[list[str]]) -> str:
    """It does not depend on the size, and its name says all that it depends on, so adding it twice does no harm."""
    size = _BYTES[dtypes[0]]
    operands = (f"{dtype}x{''.join(choice)}" for dtype, choice in zip(dtypes, layouts, strict=True))
    return _ENTRY.format(
        config=_CONFIG,
        name="_".join([kernel.name, *operands]),
        kernel=kernel.name,
        pipeline=kernel.pipeline,
        stages=kernel.stages,
        size=size,
        l1_k=(256 // size, 512 // size),
        l0_k=(max(32, 64 // size), 128 // size),
        dtypes=json.dumps(dtypes),
        layouts=json.dumps(list(product(*layouts))),
    )


def _command(matmul: Matmul, kernels: str, operands: dict[str, str]) -> str:
    """The tuner filters its kernels by an operand only if it is given both the type and the layout."""
    words = [f"--{side}={getattr(matmul, side)}" for side in "mnk"]
    words += [f"--{name}={cell}" for name, cell in operands.items() if all(cell.split(":"))]
    words += [f"--group_count={matmul.group_count}"] if matmul.group_count else []
    cells = ":".join(operand_cell(matmul, index) for index in range(3)).split(":")
    size = "x".join(map(str, filter(None, (matmul.group_count, matmul.m, matmul.n, matmul.k))))
    output = "_".join(filter(None, [size, *cells]))
    return " ".join(["mstuner_catlass", *words, f"--kernels={kernels}", f"--output={output}.csv"])
