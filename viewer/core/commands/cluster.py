"""`cluster`: each rank's times, and which is slow."""

from functools import partial
from typing import Any

from viewer.core.cluster.cluster import Cluster
from viewer.core.commands.result import Result
from viewer.core.job_replay.measured_path import CAUSES, MeasuredPath
from viewer.core.pages.cluster import cluster_page
from viewer.core.pages.cluster_verdict import cautions, cluster_verdict
from viewer.core.pages.parallelism import PARALLELISM_TABLES
from viewer.core.tables.advice import job_advice_table
from viewer.core.tables.ranks import RANKS
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.job_advice import AdvisedJob, faults_of_job


def run_cluster(job: Job, worker_options: WorkerOptions) -> tuple[Cluster, Result]:
    cluster = job.cluster(worker_options)
    advised = faults_of_job(job, cluster, worker_options)
    return cluster, Result(partial(_document, cluster, advised), partial(cluster_page, cluster, advised))


def _document(cluster: Cluster, advised: AdvisedJob | None) -> dict[str, Any]:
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
        "critical_path": _path_document(MeasuredPath.of(cluster)),
        "verdict": str(cluster_verdict(cluster, advised)),
        "advice": job_advice_table(advised.report).to_pylist() if advised else [],
        "cautions": list(cautions(cluster)),
        "notes": [
            {"kind": str(note.kind), "count": note.count, "message": note.message_about(note.path)}
            for note in cluster.notes
        ],
    }


def _path_document(path: MeasuredPath) -> dict[str, Any]:
    names = [record.name for record in path.cluster.records]
    return {
        "total_ns": path.total_ns,
        **dict(zip(CAUSES, path.times_ns.sum(axis=0).tolist(), strict=True)),
        "ranks": [
            {"part": names[member] if member >= 0 else None, **dict(zip(CAUSES, times_ns.tolist(), strict=True))}
            for member, times_ns in path.by_member_ns.items()
        ],
        "from_summaries": [names[member] for member in path.summarised],
    }
