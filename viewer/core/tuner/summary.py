"""The overview of a sweep, as the plain data that `summary --json` prints."""

from typing import Any

import msgspec
import numpy as np

from viewer.core.model.sweep import TILE_FIELDS, Sweep
from viewer.core.model.trial_sweep import AnySweep, TrialSweep
from viewer.core.tuner.ranking import TOP, compromises, family_name, ranking_as_one, ranking_of
from viewer.core.tuner.trials import changed_settings, edits_of

_TRACE_KEYS = (
    "parts", "part", "slices", "tasks", "edges", "start_ns", "span_ns", "task_time_ns", "bounds", "overlap", "floors",
    "verdict", "memory", "limiters",
)  # fmt: skip


def sweep_summary(samples: AnySweep) -> dict[str, Any]:
    return _of_trials(samples.by_case) if isinstance(samples, TrialSweep) else _of_cases(samples)


def _as_any_summary(sweep: AnySweep) -> dict[str, Any]:
    notes = [{"kind": str(note.kind), "count": note.count, "message": note.message} for note in sweep.notes]
    return {"format": sweep.format, **dict.fromkeys(_TRACE_KEYS), "notes": notes}


def _of_trials(trials: TrialSweep) -> dict[str, Any]:
    ranking, fastest = ranking_as_one(trials), trials.fastest(TOP).tolist()

    def time_ns(row: int | None) -> int | None:
        return int(trials.time_ns[row]) if row is not None and trials.is_measured[row] else None

    def trial(row: int) -> dict[str, Any]:
        return {
            "trial": int(trials.number[row]),
            "status": trials.status[row],
            "time_ns": time_ns(row),
            "cause": trials.cause[row],
            "changes": {setting.name: setting.new for setting in changed_settings(trials, row)},
            "capture": trials.capture[row],
            "repeats": int(trials.repeats.count[row]) if trials.repeats else 1,
            "spread": None if np.isnan(trials.spread[row]) else float(trials.spread[row]),
            "tied_with_best": bool(ranking.is_tied[row]),
        }

    return {
        **_as_any_summary(trials),
        "cases": len(trials),
        "measured": int(trials.is_measured.sum()),
        "running": trials.progress.is_running,
        "simulated": trials.is_simulated,
        "base_ns": time_ns(trials.base),
        "best_ns": time_ns(trials.best),
        "edits": [] if trials.best is None else msgspec.to_builtins(edits_of(trials, trials.best)),
        "top": list(map(trial, fastest)),
        "failed": list(map(trial, np.flatnonzero(~trials.is_measured).tolist())),
    }


def _of_cases(samples: Sweep) -> dict[str, Any]:
    sweep, ranking = samples.by_case, ranking_of(samples.by_case)
    whole = {field: sweep.numbers(field) for field in ("case_id", "device_id", *"mnk")}

    def case(row: int) -> dict[str, Any]:
        return {
            **{field: None if np.isnan(values[row]) else int(values[row]) for field, values in whole.items()},
            "duration_us": float(sweep.duration_us[row]),
            **{field: sweep.cells[field][row] for field in ("operation", "description", *"ABC", *TILE_FIELDS)},
            "kind": sweep.kind[row],
            "extras": {field: sweep.cells[field][row] for field in sweep.extras if sweep.cells[field][row]},
            "tflops": None if np.isnan(sweep.tflops[row]) else float(sweep.tflops[row]),
            "behind_best": float(ranking.behind[row]),
            "file": sweep.source[row],
            "repeats": int(sweep.repeats.count[row]) if sweep.repeats else 1,
            "spread": None if np.isnan(sweep.spread[row]) else float(sweep.spread[row]),
            "tied_with_best": bool(ranking.is_tied[row]),
        }

    return {
        **_as_any_summary(sweep),
        "cases": len(samples),
        "measured": int(samples.is_measured.sum()),
        "top": [case(row) for row in sweep.fastest(TOP).tolist()],
        "sizes": [
            {"size": name, "top": [case(row) for row in sweep.fastest(TOP, ranking.size == size).tolist()]}
            for size, name in enumerate(ranking.size_names)
        ],
        "compromises": [
            {
                "family": family_name(sweep, found.cases[0]),
                "description": sweep.cells["description"][found.cases[0]],
                "sizes_measured": len(found.cases),
                "sizes": found.size_count,
                "worst_behind_best": found.worst_behind,
                "mean_behind_best": found.mean_behind,
            }
            for found in compromises(sweep, ranking)
        ],
    }
