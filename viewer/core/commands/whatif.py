"""`whatif`: the span that a replay predicts with some changes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from viewer.core.analysis.analyses import Analyses
from viewer.core.commands.result import Result
from viewer.core.errors import InputError, NpuscopeError, about
from viewer.core.job_replay.job_assumptions import job_assumptions
from viewer.core.job_replay.job_prediction import JobPrediction
from viewer.core.messages import N_
from viewer.core.pages.job_prediction import job_prediction_page
from viewer.core.pages.prediction import prediction_page
from viewer.core.whatif.assumptions import assumptions_of
from viewer.core.whatif.changes import parse_changes
from viewer.core.whatif.predicting import Prediction
from viewer.core.workspace.trace import Trace
from viewer.core.workspace.what_if import what_if


def run_whatif(trace: Trace, part: str | None, options: Mapping[str, Any]) -> Result:
    """The prediction for one part. `options` has the changes, under the names of the API's arguments."""
    analysed = trace.analysed(part)
    if options.get("only") and part is not None:
        raise NpuscopeError(N_("--part reads one rank alone, and --only changes some ranks of a job; give one of them"))
    if options.get("only"):
        raise InputError(Path(trace.path), N_("it is no job of several profiled ranks, which --only needs"))
    with about(trace.path):
        prediction = what_if(analysed, parse_changes(options))
    return Result(
        lambda: prediction_document(analysed.analyses, prediction),
        lambda: prediction_page(analysed.analyses, prediction),
    )


def prediction_document(analyses: Analyses, prediction: Prediction) -> dict[str, Any]:
    return {
        "part": analyses.part.name,
        "measured_ns": prediction.measured_ns,
        "replayed_ns": prediction.replayed_ns,
        "predicted_ns": prediction.predicted_ns,
        "assumptions": assumptions_of(analyses, prediction),
    }


def job_prediction_result(prediction: JobPrediction) -> Result:
    return Result(partial(_job_document, prediction), partial(job_prediction_page, prediction))


def _job_document(prediction: JobPrediction) -> dict[str, Any]:
    spans_ns = prediction.network.measured.spans_ns.tolist(), prediction.replay.spans_ns.tolist()
    ranks = [
        {"part": record.name, "measured_ns": measured_ns, "predicted_ns": predicted_ns}
        for record, measured_ns, predicted_ns in zip(prediction.cluster.records, *spans_ns, strict=True)
    ]
    return {
        "part": ranks[0]["part"],
        "measured_ns": ranks[0]["measured_ns"],
        "replayed_ns": ranks[0]["measured_ns"],
        "predicted_ns": ranks[0]["predicted_ns"],
        "assumptions": job_assumptions(prediction),
        "ranks": ranks,
    }
