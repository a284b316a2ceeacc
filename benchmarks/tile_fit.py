"""Checks the prediction of which tiles fit against PyPTO's compiler, on small kernels of many kinds.

    python -m benchmarks.tile_fit sim/bin/python FOLDER [SEED]

Each kernel is run once with a modest tile. From that run alone, tiles are drawn close to either side of each limit,
where a prediction is hardest, and compiled.
"""

import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import viewer
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.tiling.fit import Fit
from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.analysis.tiling.settings import TileSetting, tile_settings
from viewer.core.model.program import Tile
from viewer.core.workspace.source_files import source_reader

TORCH_TYPES = {"FP32": "float32", "FP16": "float16", "INT8": "int8", "INT32": "int32"}
VECTOR_SIDES = (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96, 100, 128, 192, 256, 384, 512, 1024, 2048)
CUBE_SIDES = (32, 48, 64, 96, 128, 160, 176, 192, 256, 320, 512)
MOST_TILES = 80
"""More would only take longer to compile."""
WANTED: list[Callable[[Fit], bool]] = [
    lambda fit: fit.fits and fit.share > 0.85,
    lambda fit: fit.fits and fit.share > 0.7,
    lambda fit: fit.spills and fit.share < 1.5,
    lambda fit: not fit.compiles and 1 < fit.share < 1.2,
]


class SmallKernel(NamedTuple):
    tensors: str
    """Those of a, b, c and d."""
    tile: str
    body: str


KERNELS = {
    "softmax": SmallKernel(
        "128x1000 FP32, 128x1000 FP32",
        "8, 1000",
        "p = exp(a - amax(a, -1, True)); b[:] = p / sum(p, -1, True)",
    ),
    "layer_norm": SmallKernel(
        "64x2048 FP16, 1x2048 FP32, 1x2048 FP32, 64x2048 FP16",
        "4, 512",
        "x = cast(a, DT_FP32); z = x - sum(x, -1, True) * 0.001; v = sum(z * z, -1, True) * 0.001; "
        "d[:] = cast(z / sqrt(v + 1e-6) * b + c, DT_FP16)",
    ),
    "gelu": SmallKernel(
        "200x600 FP32, 200x600 FP32", "32, 100", "e = exp((a * a * a * 0.04 + a) * 1.6); b[:] = a * e / (e + 1.0)"
    ),
    "sigmoid": SmallKernel(
        "128x1024 FP16, 128x1024 FP16", "16, 256", "b[:] = cast(sigmoid(cast(a, DT_FP32)), DT_FP16)"
    ),
    "where": SmallKernel(
        "128x1024 FP32, 128x1024 FP32, 128x1024 FP32", "16, 256", "c[:] = where(gt(a, b), a, b * 0.1)"
    ),
    "quantise": SmallKernel(
        "128x1024 FP32, 128x1024 INT8", "8, 1024", "b[:] = cast(cast(a / amax(abs(a), -1, True), DT_FP16), DT_INT8)"
    ),
    "transpose": SmallKernel("256x512 FP16, 512x256 FP16", "64, 64", "b[:] = transpose(a, 0, 1)"),
    "outer_transpose": SmallKernel("64x16x128 FP32, 128x16x64 FP32", "8, 16, 32", "b[:] = transpose(a, 0, 2)"),
    "middle_sum": SmallKernel("16x64x256 FP32, 16x1x256 FP32", "2, 16, 128", "b[:] = sum(exp(a), 1, True)"),
    "column_sum": SmallKernel("256x1024 FP32, 1x1024 FP32", "64, 128", "b[:] = sum(a, 0, True)"),
    "concat": SmallKernel(
        "128x512 FP32, 128x512 FP32, 128x1024 FP32", "16, 256", "c[:] = concat([a * -1.0, b], 1) * 2.0"
    ),
    "rope": SmallKernel(
        "128x512 FP32, 128x512 FP32, 128x512 FP32",
        "16, 128",
        "r = concat([view(a, [128, 256], [0, 256]) * -1.0, view(a, [128, 256], [0, 0])], 1); c[:] = a * b + r * b",
    ),
    "top_k": SmallKernel("64x1024 FP32, 64x8 FP32, 64x8 INT32", "4, 1024", "v, i = topk(a, 8, -1); b[:] = v; c[:] = i"),
    "gather": SmallKernel("64x1024 FP32, 64x256 INT32, 64x256 FP32", "4, 1024", "c[:] = gather(a, 1, b)"),
    "uneven_matmul": SmallKernel(
        "200x600 FP16, 600x328 FP16, 200x328 FP32", "[64, 64], [128, 256], [128, 128]", "c[:] = matmul(a, b, DT_FP32)"
    ),
    "int8_matmul": SmallKernel(
        "512x256 INT8, 512x512 INT8, 256x512 INT32",
        "[128, 128], [128, 128], [128, 128]",
        "c[:] = matmul(a, b, DT_INT32, a_trans=True, b_trans=True)",
    ),
    "fp32_matmul": SmallKernel(
        "256x256 FP32, 256x256 FP32, 256x256 FP32", "[64, 64], [64, 64], [64, 64]", "c[:] = matmul(a, b, DT_FP32)"
    ),
    "deep_matmul": SmallKernel(
        "256x4096 FP16, 4096x256 FP16, 256x256 FP16",
        "[128, 128], [256, 512], [128, 128]",
        "c[:] = matmul(a, b, DT_FP16)",
    ),
    "batched_matmul": SmallKernel(
        "3x128x256 FP16, 3x256x192 FP16, 3x128x192 FP32",
        "[64, 64], [128, 128], [64, 64]",
        "c[:] = matmul(a, b, DT_FP32)",
    ),
    "split_k": SmallKernel(
        "128x1024 FP16, 1024x128 FP16, 128x128 FP32",
        "[64, 64], [128, 256], [64, 64], True",
        "c[:] = matmul(a, b, DT_FP32)",
    ),
}


def script_of(kernel: SmallKernel) -> str:
    tensors = [(shape.replace("x", ", "), dtype) for shape, dtype in map(str.split, kernel.tensors.split(", "))]
    parameters = (f"{n}: pypto.Tensor([{shape}], pypto.DT_{t})" for n, (shape, t) in zip("abcd", tensors, strict=False))
    arguments = (f"torch.zeros({shape}, dtype=torch.{TORCH_TYPES[dtype]})" for shape, dtype in tensors)
    statements = re.sub(r"\b(\w+\(|DT_)", r"pypto.\1", kernel.body).split("; ")
    setting = f"set_vec_tile_shapes({kernel.tile})"
    if kernel.tile.startswith("["):
        sides = ", ".join(["1", "64", "64"][-len(tensors[0][0].split(",")) :])
        setting = f"set_vec_tile_shapes({sides})\n    pypto.set_cube_tile_shapes({kernel.tile})"
    lines = [
        "import pypto, torch",
        '@pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})',
        f"def kernel({', '.join(parameters)}):",
        f"    pypto.{setting}",
        "    for _ in pypto.loop(1):",
        *(f"        {statement}" for statement in statements),
        f"kernel({', '.join(arguments)})",
    ]
    return "\n".join(lines)


def settings_after(python: str, script: str, folder: Path) -> list[TileSetting] | None:
    """None if it does not compile. A folder that is there holds an earlier run of the same script."""
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "kernel.py").write_text(script)
        places = {"TILE_FWK_OUTPUT_DIR": str(folder / "run"), "ASCEND_PROCESS_LOG_PATH": str(folder / "log")}
        command = [python, str(folder / "kernel.py")]
        if subprocess.run(command, cwd=folder, env=os.environ | places, capture_output=True, timeout=120).returncode:
            (folder / "failed").touch()
    if (folder / "failed").exists():
        return None
    analyses = Analyses(viewer.load(folder / "run").part())
    return tile_settings(analyses.tiled_lines, KernelSource(source_reader(folder)))


def tiles_near_limits(setting: TileSetting, draw: random.Random) -> Iterator[Tile]:
    def any_tile() -> Tile:
        if not setting.is_cube:
            sides = ([side for side in VECTOR_SIDES if side <= 2 * length] for length in setting.extent)
            return Tile.of_sides(False, list(map(draw.choice, sides)))
        m, k, n = draw.choices(CUBE_SIDES, k=3)
        return Tile(True, ((m, m), (k, k * draw.choice((1, 2, 4, 8, 16))), (n, n)))

    tiles = (any_tile() for _ in range(1500))
    fits = {tile: setting.fit(tile) for tile in tiles if setting.tile_count_with(tile) <= MOST_TILES}
    for is_wanted in WANTED:
        if tile := next((tile for tile, fit in fits.items() if is_wanted(fit)), None):
            del fits[tile]
            yield tile


def main(python: str, folder: Path, seed: str) -> None:
    tally = Counter[tuple[str, str]]()
    for name, kernel in KERNELS.items():
        script = script_of(kernel)
        settings = settings_after(python, script, folder / name / "base") or []
        (setting,) = (each for each in settings if each.is_cube == kernel.tile.startswith("["))
        for tile in tiles_near_limits(setting, random.Random(seed + name)):
            edit, fit, place = setting.edit(tile), setting.fit(tile), "_".join(re.findall(r"\d+", str(tile)))
            after = settings_after(python, script.replace(edit.old, edit.new), folder / name / place)
            predicted = "fits" if fit.fits else "spills" if fit.spills else "fails"
            real = "fails" if after is None else "spills" if any(each.spills for each in after) else "fits"
            tally[predicted, real] += 1
            if predicted != real:
                print(f"{name} {tile}: predicted to be {fit.share:.0%} full and that it {predicted}, but it {real}")
    for (predicted, real), count in sorted(tally.items()):
        print(f"predicted {predicted:6}  really {real:6}  {count:3}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve(), "".join(sys.argv[3:4]))
