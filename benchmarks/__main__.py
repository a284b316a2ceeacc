import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    buffers,
    checking,
    clustering,
    comparing,
    first_lanes,
    job_replaying,
    opening,
    pipe_races,
    querying,
    replaying,
    stalls,
    structuring,
    window,
)


def main() -> None:
    benchmarks: dict[str, Callable[[], None]] = {
        "lanes": lambda: first_lanes.measure(arguments.folder, arguments.peer),
        "start": lambda: opening.small_file(arguments.folder),
        "json": lambda: opening.json_trace(arguments.folder, arguments.peer),
        "tiled": lambda: opening.tiled_traces(arguments.folder, arguments.tile, arguments.peer),
        "table": lambda: opening.kernel_table(arguments.folder),
        "database": lambda: opening.msprof_database(arguments.folder, arguments.earlier),
        "rank": lambda: opening.one_rank(arguments.folder),
        "stepping": lambda: window.stepping(arguments.folder),
        "check": lambda: checking.dump(arguments.folder),
        "shapes": lambda: checking.hard_shapes(arguments.folder),
        "pipes": lambda: pipe_races.kernels(arguments.folder),
        "compare": lambda: comparing.profiles(arguments.folder),
        "replay": lambda: replaying.replays(arguments.folder),
        "structure": lambda: structuring.structures(arguments.folder),
        "query": lambda: querying.group_by(arguments.folder),
        "cluster": lambda: clustering.clusters(arguments.folder, arguments.msprof_analyze),
        "job": lambda: job_replaying.job_replays(arguments.folder),
        "frames": window.frames,
        "buffers": lambda: buffers.frames(arguments.folder),
        "tracks": lambda: window.group_tracks(arguments.folder),
        "inside": lambda: window.kernel_frames(arguments.folder),
        "stalls": lambda: stalls.measure(arguments.folder, arguments.tour),
        "graph": lambda: window.neighbourhoods(arguments.folder),
        "reopen": lambda: window.reopening(arguments.folder),
    }
    parser = argparse.ArgumentParser("scripts/benchmark", description="Run alone, on an otherwise idle machine.")
    parser.add_argument("--only", choices=benchmarks, help="run one benchmark")
    parser.add_argument("--tour", choices=stalls.TOURS, help="run one tour of the stalls benchmark")
    parser.add_argument("--peer", metavar="COMMAND", help="another reader to time; the trace's path is appended")
    parser.add_argument(
        "--tile",
        type=Path,
        action="append",
        default=[],
        metavar="TRACE",
        help="a real Chrome trace to enlarge and open",
    )
    parser.add_argument("--earlier", metavar="COMMAND", help="an earlier npuscope, to time on the same database")
    parser.add_argument("--msprof-analyze", metavar="COMMAND", help="that tool, to time on the same job")
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "npuscope-benchmarks"), help="for 5 GB of inputs"
    )
    arguments = parser.parse_args()
    os.environ |= {"NPUSCOPE_CACHE_DIR": str(arguments.folder / "cache"), "QT_QPA_PLATFORM": "offscreen"}
    if arguments.only:
        benchmarks[arguments.only]()
        return
    print("| Work | npuscope | Against | Result |\n|---|---|---|---|", flush=True)
    for name in benchmarks:  # a process each, so that none inherits another's memory
        subprocess.run([sys.executable, "-m", "benchmarks", *sys.argv[1:], "--only", name], check=True)


main()
