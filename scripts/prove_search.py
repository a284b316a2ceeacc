"""Tunes a kernel on the simulator, pastes the edits into it, and checks that it then takes the time that was promised.

It changes the kernel, so give it a copy. `python` must be one that has PyPTO.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import viewer

_TRIALS = 4


def paste(edits: Iterable[Mapping[str, str]]) -> None:
    """From the last up, so that the others keep their lines."""
    for edit in reversed(list(edits)):
        name, line = edit["source"].rsplit(":", 1)
        lines = Path(name).read_text().splitlines(keepends=True)
        above, rest = "".join(lines[: int(line) - 1]), "".join(lines[int(line) - 1 :])
        if edit["old"] not in rest:
            sys.exit(f"{edit['source']} does not have {edit['old']}")
        indent = rest[: len(rest) - len(rest.lstrip(" "))]
        rest = rest.replace(edit["old"], edit["new"], 1) if edit["old"] else f"{indent}{edit['new']}\n{rest}"
        Path(name).write_text(above + rest)


def main(kernel: str) -> None:
    command = ["python", kernel]
    search = [sys.executable, "-m", "viewer", "tune", "--json", "--trials", str(_TRIALS), "--", *command]
    result = json.loads(subprocess.run(search, check=True, stdout=subprocess.PIPE).stdout)
    base_ns, best_ns = result["base_ns"], result["best_ns"]
    if not best_ns < base_ns:
        sys.exit(f"the search found nothing faster than {base_ns} ns")
    paste(result["edits"])
    subprocess.run(command, env=os.environ | {"TILE_FWK_OUTPUT_DIR": "pasted"}, check=True, capture_output=True)
    pasted_ns = viewer.summary(viewer.load("pasted"))["span_ns"]
    if pasted_ns != best_ns:
        sys.exit(f"the edits give {pasted_ns} ns, and the search promised {best_ns} ns")
    print(f"The search took {kernel} from {base_ns} to {best_ns} ns, and its edits give just that.")


if __name__ == "__main__":
    main(sys.argv[1])
