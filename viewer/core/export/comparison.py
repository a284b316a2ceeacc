"""Comparisons with one base, as the plain data that `compare --json` prints, and as CSV."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from viewer.core.compare.comparison import Comparison
from viewer.core.compare.gate import Gate
from viewer.core.compare.graphs import GraphChanges
from viewer.core.compare.kinds import kind_key
from viewer.core.compare.operators import OperatorChange, OperatorStatus
from viewer.core.compare.parts import KindChange, PartChange
from viewer.core.compare.side import Side
from viewer.core.compare.standings import standings_in
from viewer.core.export.memory import memory_document
from viewer.core.export.report import finding_document
from viewer.core.export.writer import Inputs, write_csv, write_json
from viewer.core.pages.comparison_verdict import lead_sentence

_CSV_COLUMNS = (
    "kind", "base", "new", "name", "base_count", "new_count", "base_ns", "new_ns", "delta_ns", "status",
    "base_mean_ns", "new_mean_ns", "by_count_ns", "by_speed_ns", "base_executions", "new_executions",
)  # fmt: skip


def comparisons_document(comparisons: Sequence[Comparison], gate: Gate | None = None) -> dict[str, Any]:
    sides = [comparisons[0].base, *(comparison.new for comparison in comparisons)]
    base = sides[0].timing
    ranked = zip(sides, standings_in(comparisons), strict=True)
    return {
        "per": str(base.per),
        "runs": [_run(side, standing.is_best) for side, standing in ranked],
        "comparisons": [_comparison(comparison) for comparison in comparisons],
        "gate": gate and {"status": str(gate.status), "reasons": list(gate.reasons)},
    }


def write_comparisons(comparisons: Sequence[Comparison], path: Path, inputs: Inputs) -> None:
    """Write comparisons as JSON if the file's name says so, and otherwise as CSV."""
    if path.suffix.lower() == ".json":
        write_json(path, comparisons_document(comparisons), inputs)
    else:
        write_comparisons_csv(path, comparisons, inputs)


def write_comparisons_csv(path: Path, comparisons: Sequence[Comparison], inputs: Inputs) -> None:
    rows = [[row.get(column) for column in _CSV_COLUMNS] for comparison in comparisons for row in _csv_rows(comparison)]
    write_csv(path, [_CSV_COLUMNS, *rows], inputs)


def _csv_rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    document, base, new = _comparison(comparison), comparison.base, comparison.new
    labels = {"base": base.label, "new": new.label}
    yield {"kind": "total", **labels, **_change(comparison.change), "name": str(base.timing.per)}
    yield from ({"kind": "breakdown", **labels, "name": row["what"], **row} for row in document["breakdown"])
    for kind, key in (("operator", "operators"), ("shape", "shapes"), ("unmatched", "unmatched")):
        yield from ({"kind": kind, **labels, **row} for row in document[key] or ())
    yield from ({**row, **labels, "kind": "steps", "name": row["kind"]} for row in document["kinds"])
    yield from ({"kind": "part", **labels, "name": row["part"], **row} for row in document["parts"])


def _run(side: Side, is_best: bool) -> dict[str, Any]:
    timing = side.timing

    def known(time_ns: int) -> int | None:
        return time_ns if timing.is_known else None

    return {
        "label": side.label,
        "time_ns": known(timing.time_ns),
        "steps": len(timing.kept_steps),
        "part": side.part.name,
        "step_times": [
            {
                "step": step,
                "time_ns": known(end_ns - begin_ns),
                "left_out": step in timing.left_out,
                "warm_up": step in timing.warm_up,
                "kind": (kind := timing.facts[step].kind) and kind.key,
            }
            for step, (begin_ns, end_ns) in timing.steps.items()
        ],
        "steps_inferred": timing.is_inferred,
        "min_ns": known(min(timing.times_ns)),
        "max_ns": known(max(timing.times_ns)),
        "estimated_gap_ns": known(timing.estimated_gap_ns),
        "tasks": None if side.damage else side.task_count,
        "batches": None if side.damage else side.batch_count,
        "simulated": side.part.capture.is_simulated,
        "best": is_best,
        "memory": None if side.damage else memory_document(side.part),
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    problems = comparison.problems
    lone = (OperatorStatus.NEW, OperatorStatus.GONE)
    return {
        "base": comparison.base.label,
        "new": comparison.new.label,
        **_change(comparison.change),
        "verdict": str(lead_sentence(comparison, name_of=str)),  # a cause is named as in the breakdown
        "notes": list(comparison.cautions),
        "breakdown": [
            {"what": cause.what, "base_ns": cause.base_ns, "new_ns": cause.new_ns, "delta_ns": cause.delta_ns}
            for cause in comparison.causes
        ],
        "operators": [operator_document(row) for row in comparison.operators.rows],
        "shapes": problems and [operator_document(row) for row in problems.rows if row.status not in lone],
        "unmatched": problems and [operator_document(row) for row in problems.rows if row.status in lone],
        "graph": comparison.graphs and _graph(comparison.graphs, comparison),
        "parts": [_change(part) for part in comparison.parts],
    }


def _change(change: PartChange) -> dict[str, Any]:
    return {
        "part": change.name,
        "base_ns": change.base_ns,
        "new_ns": change.new_ns,
        "delta_ns": change.delta_ns,
        "noise": change.is_noise,
        "incomparable": list(change.obstacles),
        "kinds": [_kind(kind) for kind in change.kinds if len(change.kinds) > 1 or kind.kind],
    }


def _kind(change: KindChange) -> dict[str, Any]:
    return {
        "kind": kind_key(change.kind),
        "base_count": len(change.base.places),
        "new_count": len(change.new.places),
        "base_ns": change.base_ns,
        "new_ns": change.new_ns,
        "delta_ns": change.new_ns - change.base_ns,
        "noise": change.is_noise,
    }


def operator_document(row: OperatorChange) -> dict[str, Any]:
    return {
        "name": row.name,
        "base_count": _number(row.base.count),
        "new_count": _number(row.new.count),
        "base_ns": row.base.total_ns,
        "new_ns": row.new.total_ns,
        "delta_ns": row.delta_ns,
        "status": str(row.status),
        "base_mean_ns": row.base.mean_ns,
        "new_mean_ns": row.new.mean_ns,
        "by_count_ns": row.by_count_ns,
        "by_speed_ns": row.by_speed_ns,
        "base_executions": _number(row.base.executions),
        "new_executions": _number(row.new.executions),
    }


def _number(count: Fraction) -> float:
    return count.numerator if count.denominator == 1 else float(count)


def _graph(changes: GraphChanges, comparison: Comparison) -> dict[str, Any]:
    return {
        "figures": [
            {"what": f"{row.core_type} {row.figure.value}".strip(), "base": row.base, "new": row.new}
            for row in changes.figures
        ],
        "tiles": [
            {
                "name": row.name,
                "kind": "cube" if row.is_cube else "vector",
                "base": list(map(str, row.base)),
                "new": list(map(str, row.new)),
            }
            for row in changes.tiles
        ],
        "findings_came": [finding_document(finding, comparison.new.part) for finding in changes.came],
        "findings_went": [finding_document(finding, comparison.base.part) for finding in changes.went],
        "races": {"base": str(changes.races[0]), "new": str(changes.races[1])},
    }
