"""The oracle for archives and servers: what the folder itself gives."""

from pathlib import Path

SAMPLES = [
    "pypto/sim-attention",
    "pypto/simpler-decode",
    "msprof/pt-level2",
    "msprof/pt-db-level2",
    "msprof/prof-2023-graph",
    "msprof/pt-pipeline-4rank",
    "msprof-op/OPPROF_20250304172135_UZXJVIHHTTNZFAJD",
    "kernels/sim-history",
    "kernels/visualize-gemv",
    "models/sglang-qwen3-8b",
    "cases/kineto-rank-folder",
    "verify/write-race",
    "tuner",
]


def answers(cli, path, *other_spellings, commands=("summary", "check", "advise", "cluster")):
    """The status, JSON and notes of each command, without the path."""
    found = []
    for command in commands:
        status, *texts = cli(command, path, "--json")
        for spelling in (*other_spellings, path):
            texts = [text.replace(str(spelling), "PATH") for text in texts]
        found.append((command, status, *(text.replace(Path(path).name, "NAME") for text in texts)))
    return found
