"""The Collectives tab: this rank's waits, and who caused them."""

from collections.abc import Callable

from viewer.core.analysis.scope import Scope
from viewer.core.messages import _
from viewer.core.tables.collectives import COLLECTIVES, collectives_in
from viewer.core.tables.spec import Rows
from viewer.ui.metrics.table_tab import NO_ROWS, TableTab
from viewer.ui.preferences.fills import WAITING_FILLS
from viewer.ui.state.view_state import ViewState


class CollectivesTab(TableTab):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, COLLECTIVES)
        self.table.source.bar_fill = WAITING_FILLS[0]
        state.cluster_changed.connect(self.invalidate)

    def row_fill(self) -> None:
        """The bars are waits, and so have no task's colour."""

    def prepare(self) -> Callable[[Scope], Rows]:
        part, cluster = self.state.current.part, self.state.cluster
        self.say("" if cluster else _("The ranks are not summarised yet."))
        return lambda scope: collectives_in(part, scope, cluster) if cluster else NO_ROWS
