"""Opening large files, as whole processes."""

import shlex
from pathlib import Path

from benchmarks import database, inputs, tiling
from benchmarks.measure import MB, clear_cache, costs, expect, npuscope, python, result


def small_file(folder: Path) -> None:
    commands = {
        f"`{command}`, {what}": npuscope(command, path)
        for what, path in (
            ("1,000 events", inputs.trace_view(folder, 1000)),
            ("200 kernels", inputs.kernel_table(folder, 200)),
        )
        for command in ("summary", "check", "advise")
    }
    imports, *ours = costs(python("import numpy, pyarrow"), *commands.values(), repeats=15)
    for work, cost in zip(commands, ours, strict=True):
        result(work, cost, f"importing numpy and Arrow: {imports}", cost.seconds / imports.seconds, 2)


def json_trace(folder: Path, peer: str | None) -> None:
    path = inputs.trace_view(folder, 1_000_000)
    yardstick, ours = (
        python("import json, sys; json.load(open(sys.argv[1]))", path),
        npuscope("summary", path, "--json"),
    )
    plain, first = costs(yardstick, ours, before_each=clear_cache)
    (again,) = costs(ours)
    for run in (first, again):
        expect("slices and tasks", (run.document["slices"], run.document["tasks"]), (500_000, 100_000))
    work = f"`summary`, 1M events ({path.stat().st_size / MB:.0f} MB)"
    result(work, first, f"`json.load`: {plain}")
    result(f"{work}: memory", "", "", first.peak_mb / plain.peak_mb, 0.4)
    result("the same file again", again)
    if peer:
        (other,) = costs([*shlex.split(peer), str(path)], repeats=3)
        result("the first time, beside the peer", first, other)

    path = inputs.trace_view(folder, 10_000_000)
    (huge,) = costs(npuscope("summary", path, "--json"), repeats=1, before_each=clear_cache)
    size_mb = path.stat().st_size / MB
    expect("slices", huge.document["slices"], 5_000_000)
    result(f"`summary`, 10M events ({size_mb:,.0f} MB): time", huge, "1M events", huge.seconds / first.seconds, 12)
    result("`summary`, 10M events: memory", "", "the file's size", huge.peak_mb / size_mb, 1)


def tiled_traces(folder: Path, samples: list[Path], peer: str | None) -> None:
    for sample in samples:
        path, slices = tiling.tiled(folder, sample)
        opener = "gzip.open" if path.suffix == ".gz" else "open"
        commands = [python(f"import gzip, json, sys; json.load({opener}(sys.argv[1]))", path)]
        commands += [npuscope("summary", path, "--json"), *([[*shlex.split(peer), str(path)]] if peer else [])]
        plain, ours, *others = costs(*commands, repeats=3, before_each=clear_cache)
        expect("having every slice", ours.document["slices"] >= slices, True)  # instants are slices too
        work = f"`summary`, {sample.name} tiled to {path.stat().st_size / MB:.0f} MB"
        result(work, ours, f"`json.load`: {plain}")
        for other in others:
            result("the peer, on the same file", "", other)


def kernel_table(folder: Path) -> None:
    path = inputs.kernel_table(folder, 1_000_000)
    yardstick = python("import csv, sys; list(csv.reader(open(sys.argv[1], newline='')))", path)
    plain, ours = costs(yardstick, npuscope("summary", path, "--json"), repeats=3, before_each=clear_cache)
    expect("tasks", ours.document["tasks"], 1_000_000)
    result(
        "`summary`, 1M kernels in 46 columns", ours, f"`list(csv.reader)`: {plain}", ours.seconds / plain.seconds, 0.5
    )


def msprof_database(folder: Path, earlier: str | None) -> None:
    kernels = 125_000
    path = database.profile(folder, kernels)
    commands = [npuscope("summary", path, "--json")]
    if earlier:
        commands.append([*shlex.split(earlier), "summary", str(path), "--json"])
    ours, *before = costs(*commands, repeats=3, before_each=clear_cache)
    expect("kernels and collectives", ours.document["tasks"], kernels + kernels // 100)
    work = f"`summary`, an msprof database ({path.stat().st_size / MB:.0f} MB)"
    if before:
        result(work, ours, f"the earlier release: {before[0]}", ours.seconds / before[0].seconds, 0.33)
    else:
        result(work, ours)


def one_rank(folder: Path) -> None:
    job, rank = inputs.job(folder, inputs.RANKS), inputs.RANKS - 12
    of_many = npuscope("summary", job, "--json", "--part", f"rank{rank}")
    alone, among = costs(npuscope("summary", inputs.rank_folder(job, rank), "--json"), of_many, repeats=9)
    expect(
        "parts and tasks",
        (len(among.document["parts"]), among.document["tasks"]),
        (inputs.RANKS, inputs.KERNELS_PER_RANK),
    )
    work = f"`summary --part`, one rank of {inputs.RANKS}"
    result(work, among, f"that rank alone: {alone}", among.seconds / alone.seconds, 2)
