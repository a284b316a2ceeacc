"""`cluster`: each rank's times, and which is slow."""

from functools import partial
from typing import Any

from viewer.core.cluster.cluster import Cluster
from viewer.core.commands.result import Result
from viewer.core.pages.cluster import cluster_page
from viewer.core.pages.cluster_verdict import cautions, cluster_verdict
from viewer.core.pages.parallelism import PARALLELISM_TABLES
from viewer.core.tables.ranks import RANKS


def cluster_result(cluster: Cluster) -> Result:
    return Result(partial(_document, cluster), partial(cluster_page, cluster))


def _document(cluster: Cluster) -> dict[str, Any]:
    return {
        "ranks": RANKS.rows(cluster, None).table.drop_columns("slow").to_pylist(),
        "collectives": cluster.matched.count,
        "slow": [
            {"part": cluster.records[slow.member].name, "cause": str(slow.cause), "excess_ns": slow.excess_ns}
            for slow in cluster.slow
        ],
        "more_work": [
            {"part": cluster.records[member].name, "extra_ns": round(extra_ns)}
            for member, extra_ns in cluster.busier.items()
        ],
        **{spec.name: spec.rows(cluster, None).table.to_pylist() for spec in PARALLELISM_TABLES},
        "absent": list(cluster.absent),
        "verdict": str(cluster_verdict(cluster)),
        "cautions": list(cautions(cluster)),
        "notes": [
            {"kind": str(note.kind), "count": note.count, "message": note.message_about(note.path)}
            for note in cluster.notes
        ],
    }
