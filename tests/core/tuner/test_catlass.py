"""The steps that tune a matmul. Names and rules are those of CATLASS's tools/library and tools/tuner."""

import re
import shlex
import subprocess
from collections import namedtuple
from textwrap import indent
from types import SimpleNamespace

import pytest

from viewer.core.analysis.efficiency.devices import Device
from viewer.core.analysis.kernels.matmuls import Matmul
from viewer.core.tuner.catlass import tuner_steps

A2, ASCEND_950 = (Device("", {}, 1, chip, 24, 1800) for chip in ("910B", "950"))
LAYOUTS = {"RowMajor": "row", "ColumnMajor": "column", "zN": "zN", "nZ": "nZ"}
Kernel = namedtuple("Kernel", "name l1 l0 a b c swizzle")


def matmul(dtypes, layouts=("row", "column"), **more):
    return Matmul(tuple(dtypes.split()), 64, 128, 256, layouts=layouts, **more)


def registered(config):
    """The kernels that entries register with a stand-in for CATLASS, and the element sizes that pruned their tiles."""
    entries, pruned_with = {}, set()

    def generate_tile_shapes(_fits, _arch, element_sizes, _stages, _step, sides):
        pruned_with.add(element_sizes)
        yield (32, 64, sides[2][0]), (32, 64, sides[5][0])

    class Manifest(list):
        arch = None

    search_space = SimpleNamespace(
        TileShapeRange=lambda *sides: sides,
        generate_tile_shapes=generate_tile_shapes,
        GemmOperation=Kernel,
        tile_shape_constraint_for_pingpong=None,
        tile_shape_constraint_for_preload_async=None,
    )
    library = SimpleNamespace(
        GemmTypeDescription=lambda *operand: operand,
        DataType={name: name for name in ("int8", "int32", "fp16", "bf16", "fp32")},
        LayoutType={name: name for name in LAYOUTS},
    )
    registry = SimpleNamespace(register_high_priority=lambda name: lambda entry: entries.update({name: entry}))
    exec(config, {"OperationRegistry": registry, "search_space": search_space, "library": library})
    manifest = Manifest()
    for entry in entries.values():
        entry(manifest)
    return manifest, pruned_with


def is_selected(kernel, steps):
    options = dict(word[2:].split("=") for word in shlex.split(steps.command)[1:])
    operands = dict(zip("ABC", kernel[3:6], strict=True))
    description = "_".join([kernel.name, *map("x".join, operands.values())])
    cells = {name: f"{dtype}:{LAYOUTS[layout]}" for name, (dtype, layout) in operands.items()}
    is_built = re.search(r"KERNELS=(\S+)", steps.build)[1] in description
    return is_built and options["kernels"] in description and all(options.get(n, c) == c for n, c in cells.items())


@pytest.mark.parametrize(
    ("problem", "name", "size", "layouts"),
    [
        (matmul("bf16 bf16 bf16"), "00_basic_matmul", 2, 1),
        (matmul("fp32 fp32 fp32", ("column", "row")), "00_basic_matmul", 4, 1),
        (matmul("fp16 fp16 fp32", ("", "row")), "00_basic_matmul", 2, 2),
        (matmul("fp16 fp16 fp16", ("", "")), "00_basic_matmul", 2, 4),
        (matmul("int8 int8 int32", ("row", "zN"), is_output_fractal=True), "00_basic_matmul", 1, 1),
        (matmul("int8 int8 bf16"), "12_quant_matmul", 1, 1),
        (matmul("bf16 bf16 bf16", group_count=8), "02_grouped_matmul_slice_m", 2, 1),
    ],
)
def test_the_command_selects_all_that_the_entry_registers(problem, name, size, layouts):
    steps = tuner_steps(problem, A2)
    kernels, pruned_with = registered(steps.search_space)
    assert len(kernels) == 2 * layouts  # one tile, and two swizzles
    assert all(kernel.name == name and is_selected(kernel, steps) for kernel in kernels)
    assert pruned_with == {(size, size, 4)}


def test_scripts_add_up_in_a_file_that_ends_without_a_newline(tmp_path):
    config = tmp_path / "tools/library/scripts/search_space_config.py"
    config.parent.mkdir(parents=True)
    config.write_text("stock = True")
    forward, backward = (tuner_steps(matmul("bf16 bf16 bf16", ("row", b)), A2) for b in ("column", "row"))
    for steps in (forward, backward, forward):
        as_the_terminal_shows_it = indent(steps._replace(build="", command="").script, "      ")
        subprocess.run(["bash", "-c", as_the_terminal_shows_it], cwd=tmp_path, check=True)
    kernels, _ = registered(config.read_text())
    assert [is_selected(kernel, forward) for kernel in kernels] == [True, True, False, False]


@pytest.mark.parametrize(
    ("problem", "device", "reason"),
    [
        (matmul("fp16 int4 fp16"), A2, "no kernel"),
        (matmul("int8 int8 bf16", group_count=8), A2, "no kernel"),
        (matmul("bf16 bf16 bf16", group_count=8, is_grouped_by_k=True), A2, "weight gradient"),
        (matmul("bf16 bf16 bf16"), ASCEND_950, "950"),
    ],
)
def test_no_command_is_given_that_would_select_nothing(problem, device, reason):
    steps = tuner_steps(problem, device)
    assert steps.script == ""
    assert reason in steps.caveat


def test_the_950_has_a_build_of_its_own():
    steps = tuner_steps(matmul("fp32 fp32 fp32", ("row", "row")), ASCEND_950)
    assert "-DCATLASS_ARCH=3510 -DCATLASS_LIBRARY_KERNELS=43_ascend950_basic_matmul " in steps.build
