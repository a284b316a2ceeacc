"""`whatif`: the span that a replay predicts with some changes."""

from collections.abc import Mapping
from typing import Any

from viewer.core.analysis.analyses import Analyses
from viewer.core.commands.result import Result
from viewer.core.errors import about
from viewer.core.pages.prediction import prediction_page
from viewer.core.whatif.assumptions import assumptions_of
from viewer.core.whatif.changes import parse_changes
from viewer.core.whatif.predicting import Prediction
from viewer.core.workspace.trace import Trace
from viewer.core.workspace.what_if import what_if


def run_whatif(trace: Trace, part: str | None, options: Mapping[str, Any]) -> Result:
    """`options` has the changes, under the names of the API's arguments."""
    analysed = trace.analysed(part)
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
