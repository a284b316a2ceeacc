"""Each rank's mean step as a bar, in the headline's colours."""

from PySide6.QtGui import QResizeEvent

from viewer.core import units
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.mean_steps import MeanSteps
from viewer.core.messages import _
from viewer.core.pages.cluster import PIECE_HUES, PIECE_LABELS, telling_members
from viewer.ui.widgets.bar_chart import BarChart, BarRow
from viewer.ui.widgets.controls import faint_label


class RankBars(BarChart):
    def __init__(self) -> None:
        super().__init__(_("Each rank's mean step"))
        self.caption = faint_label()
        """For the panel's header: it says when some ranks have no room."""
        self.caption.setContentsMargins(0, 0, 6, 0)
        self._cluster: Cluster | None = None
        self.setMinimumHeight(self.height_for(2))

    def show_cluster(self, cluster: Cluster) -> None:
        self._cluster, self._steps = cluster, MeanSteps.of(cluster.figures)
        self._fill()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        if (cluster := self._cluster) is None:
            return
        members = telling_members(cluster, self._steps.members.tolist(), self.room)
        self.show_rows([self._row(cluster, member) for member in members])
        count, total = len(members), len(self._steps.members)
        some = _("{count:,} of {total:,}: the slow ones, and those most waited for").format(count=count, total=total)
        self.caption.setText(some if count < total else _("Double-click a rank to open it"))

    def _row(self, cluster: Cluster, member: int) -> BarRow:
        pieces_ns = self._steps.of_member(member)
        return BarRow(
            cluster.records[member].name,
            [(PIECE_HUES[piece], time_ns) for piece, time_ns in pieces_ns.items()],
            units.duration(sum(pieces_ns.values())),
            "\n".join(f"{_(PIECE_LABELS[piece])}: {units.duration(time_ns)}" for piece, time_ns in pieces_ns.items()),
            is_bold=any(slow.member == member for slow in cluster.slow),
        )
