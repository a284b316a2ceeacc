"""A profile's iterations, layers and MFU, as `summary --json` gives them."""

from typing import Any

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.structure.iterations import LikeIterations, covered_share, iterations_or_whole
from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.mfu import GroupMfu, Mfu
from viewer.core.analysis.structure.standouts import Standout, kernels_that_differ
from viewer.core.analysis.structure.titles import trail_title
from viewer.core.analysis.structure.tree import Structure
from viewer.core.messages import ENGLISH, speaking
from viewer.core.model.part import Part


def structure_document(analyses: Analyses, mfu: GroupMfu | None) -> dict[str, Any]:
    """All is null for a part that is no timed profile."""
    if mfu is None:
        return dict.fromkeys(("structure", "mfu", "mfu_basis", "step_times", "standouts"))
    structure, kinds = mfu.times.structure, analyses.iterations
    found = mfu.of_groups(iterations_or_whole(kinds))
    return {
        "structure": {
            "iterations": sum(len(kind.groups) for kind in kinds) + structure.labels.unlisted_iterations,
            "layers": list(map(int, structure.labels.stacks)),
            "coverage": covered_share(mfu.times),
            "inferred": not structure.labels.inferred.isdisjoint((Tier.ITERATION, Tier.LAYER)),
        },
        "mfu": found.value if found else None,
        "mfu_basis": _basis(found, mfu) if found else None,
        "step_times": list(map(_step_times, kinds)),
        "standouts": [_standout(analyses.part, structure, standout) for standout in analyses.standouts],
    }


def _basis(found: Mfu, mfu: GroupMfu) -> dict[str, Any]:
    return {"known_share": found.known_share, "device": mfu.efficiency.device.name, "assumed": mfu.is_peak_assumed}


def _step_times(kind: LikeIterations) -> dict[str, Any]:
    return {
        "phase": None if kind.phase is None else kind.phase.key,
        "count": len(kind.groups),
        "mean_ns": kind.mean_ns,
        "median_ns": kind.median_ns,
        "tokens_per_s": kind.tokens_per_s,
    }


def _standout(part: Part, structure: Structure, standout: Standout) -> dict[str, Any]:
    with speaking(ENGLISH):
        name = trail_title(structure, standout.worst)
    return {
        "id": standout.worst,
        "name": name,
        "count": len(standout.groups),
        "time_ns": standout.time_ns,
        "typical_ns": standout.typical_ns,
        "kernels": [
            {"name": kernel.name, "time_ns": kernel.time_ns, "typical_ns": kernel.typical_ns}
            for kernel in kernels_that_differ(part, structure, standout)
        ],
    }
