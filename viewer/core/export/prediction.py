"""A prediction, as the plain data that `whatif --json` prints."""

from typing import Any

from viewer.core.analysis.analyses import Analyses
from viewer.core.whatif.assumptions import assumptions_of
from viewer.core.whatif.predicting import Prediction


def prediction_document(analyses: Analyses, prediction: Prediction) -> dict[str, Any]:
    return {
        "part": analyses.part.name,
        "measured_ns": prediction.measured_ns,
        "replayed_ns": prediction.replayed_ns,
        "predicted_ns": prediction.predicted_ns,
        "assumptions": assumptions_of(analyses, prediction),
    }
