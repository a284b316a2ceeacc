"""The Operations tab, inside a kernel."""

from viewer.core.analysis.analyses import Analyses
from viewer.core.tables.operations import OPERATIONS
from viewer.ui.metrics.hot_spots import SourceLinesTab
from viewer.ui.state.view_state import ViewState


class OperationsTab(SourceLinesTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, OPERATIONS)

    def applies(self, analyses: Analyses) -> bool:
        """In a run, the rows of all its kernels would lead nowhere."""
        return analyses.part.inside is not None
