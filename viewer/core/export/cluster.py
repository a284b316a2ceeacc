"""A cluster, as the plain data that `cluster --json` prints; and its collectives as a table."""

from pathlib import Path
from typing import Any

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import Figure
from viewer.core.cluster.tables import collectives_table
from viewer.core.errors import RefusalError
from viewer.core.export.tables import write_table
from viewer.core.export.writer import Inputs
from viewer.core.pages.cluster import cautions, cluster_verdict
from viewer.core.workspace.run import listed_names

_KEYS = {
    Figure.COMPUTING: "computing_ns",
    Figure.EXPOSED: "communication_not_overlapped_ns",
    Figure.FREE: "free_ns",
    Figure.WAITED: "waited_ns",
    Figure.CAUSED: "caused_ns",
}


def cluster_document(cluster: Cluster) -> dict[str, Any]:
    totals_ns = {key: cluster.figures.total_ns(figure).tolist() for figure, key in _KEYS.items()}
    return {
        "ranks": [
            {
                "part": record.name,
                **{key: own[member] if own[member] >= 0 else None for key, own in totals_ns.items()},
                "clock_offset_ns": cluster.clock_offset_ns(member),
            }
            for member, record in enumerate(cluster.records)
        ],
        "collectives": cluster.matched.count,
        "slow": [
            {"part": cluster.records[slow.member].name, "cause": str(slow.cause), "excess_ns": slow.excess_ns}
            for slow in cluster.slow
        ],
        "more_work": [
            {"part": cluster.records[member].name, "extra_ns": round(extra_ns)}
            for member, extra_ns in cluster.busier.items()
        ],
        "absent": list(cluster.absent),
        "verdict": str(cluster_verdict(cluster)),
        "cautions": list(cautions(cluster)),
        "notes": [
            {"kind": str(own.kind), "count": own.count, "message": own.message_about(own.path)} for own in cluster.notes
        ],
    }


def write_collectives(cluster: Cluster, path: Path, inputs: Inputs, part: str | None = None) -> None:
    rows = np.arange(len(cluster.matched.key))
    if part is not None:
        if (member := cluster.member_named(part)) is None:
            names = listed_names([record.name for record in cluster.records])
            raise RefusalError(f"no part is named {part!r}; it has {names}")
        rows = rows[cluster.matched.member == member]
    write_table(path, collectives_table(cluster, rows), inputs)
