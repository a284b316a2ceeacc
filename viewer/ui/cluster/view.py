"""The verdict on a job, its ranks as a heat map, its collectives and its links."""

from functools import partial

import pyarrow as pa
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSplitter, QTabWidget, QWidget

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import RankFigure
from viewer.core.export.tables import write_table
from viewer.core.messages import _
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.pages.cluster import headline_page
from viewer.core.pages.collectives import collective_page
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, coloured
from viewer.core.tables.collectives import COLLECTIVES, collectives_table, longest_waits
from viewer.core.tables.ranks import RANKS, heat_map
from viewer.core.tables.spec import JobTable, Rows
from viewer.core.workspace.picks import slow_against_typical
from viewer.core.workspace.target import Target
from viewer.ui.cluster.heat_map import HeatMapModel
from viewer.ui.cluster.matrix import BandwidthMatrix
from viewer.ui.controllers.summariser import Summariser
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column, narrow_combo, plain_label, row, tool_button
from viewer.ui.widgets.page_view import FittedPageView, PageView
from viewer.ui.widgets.saving import TABLE_FORMATS
from viewer.ui.widgets.table import SortableTable


class ClusterView(QWidget):
    def __init__(self, state: ViewState, summariser: Summariser) -> None:
        super().__init__()
        self._state, self._summariser = state, summariser
        self._cluster: Cluster | None = None
        self._collective_rows: Ints = no_rows()
        self.headline, self.details, self.matrix = FittedPageView(), PageView(), BandwidthMatrix()
        self.ranks, self.collectives = SortableTable(state.runner, HeatMapModel), SortableTable(state.runner)
        self.figure, self.group_by, self.tabs = narrow_combo(24), narrow_combo(14), QTabWidget(documentMode=True)
        self.compare_button, self.start_button = QPushButton(), QPushButton(_("Summarise the Ranks"))
        self.figure.addItems([_("Each step: {figure}").format(figure=_(figure.value).lower()) for figure in RankFigure])
        self._body = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._assemble()

        state.cluster_changed.connect(self._refresh)
        state.theme_changed.connect(self._show_headline)
        self.figure.activated.connect(self._show_ranks)
        self.group_by.activated.connect(self._show_ranks)
        self.ranks.row_activated.connect(self._open_rank)
        self.collectives.row_chosen.connect(self._show_collective)
        self.details.followed.connect(state.link_followed)
        self.compare_button.clicked.connect(self._compare)
        self.start_button.clicked.connect(summariser.start)

    def export(self, spec: JobTable) -> None:
        if cluster := self._cluster:
            self._state.saver.save(
                self,
                spec.name,
                TABLE_FORMATS,
                lambda path, inputs: write_table(path, spec.rows(cluster, None).table, inputs),
            )

    def _assemble(self) -> None:
        above, below = QWidget(), QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        hint = plain_label(_("Click a heading to sort; double-click a rank to open it."))
        hint.setIndent(10)
        titles = {_("Export Ranks…"): RANKS, _("Export Collectives…"): COLLECTIVES}
        exports = (tool_button(title, _(spec.about), partial(self.export, spec)) for title, spec in titles.items())
        controls = row(self.compare_button, self.group_by, self.figure, hint, None, *exports)
        above.setLayout(column(controls, self.ranks, grow=self.ranks))
        self.tabs.addTab(self.collectives, _("Collectives, by longest wait"))
        self.tabs.addTab(self.matrix, _("Bandwidth"))
        below.addWidget(self.tabs)
        below.addWidget(self.details)
        below.setSizes([720, 280])
        self._body.addWidget(above)
        self._body.addWidget(below)
        self.setLayout(column(self.headline, row(self.start_button, None, margin=0), self._body, None, grow=self._body))

    def _refresh(self) -> None:
        cluster = self._summariser.cluster
        is_new, self._cluster = cluster is not self._cluster, cluster
        self._show_headline()
        self._body.setVisible(cluster is not None)
        self.start_button.setVisible(cluster is None and not self._summariser.is_working)
        if not is_new:
            return
        self._state.runner.cancel(self)
        self.collectives.show_table(pa.table({}), ())
        self.details.show_page(Page())
        if cluster:
            self._show_cluster(cluster)

    def _show_headline(self) -> None:
        page, summariser = headline_page(self._cluster) if self._cluster else Page(), self._summariser
        if self._cluster is None:
            waiting = _("Summarising the ranks…") if summariser.is_working else _("The ranks are not summarised.")
            page.paragraph(coloured(Hue.BAD, summariser.failure) if summariser.failure else waiting)
        self.headline.show_page(page)

    def _show_cluster(self, cluster: Cluster) -> None:
        roles = list(cluster.places_by_role)
        self.group_by.clear()
        for role in roles:
            self.group_by.addItem(_("Group by {role}").format(role=role), role)
        self.group_by.addItem(_("In rank order"))
        self.group_by.setVisible(bool(roles))
        self.figure.setVisible(int((cluster.figures.steps >= 0).sum()) > 1)
        self.figure.setCurrentIndex(list(RankFigure).index(cluster.telling_figure))
        self._offer_comparison(cluster)
        self._show_ranks()
        self.matrix.show_links(cluster.links, cluster.unplaced_links)
        wanted_px = 70 + self.ranks.verticalHeader().defaultSectionSize() * len(cluster.records)
        ranks_px = min(wanted_px, self.height() // 2)
        self._body.setSizes([ranks_px, self.height() - ranks_px])

        def work() -> tuple[Ints, pa.Table]:
            rows = longest_waits(cluster)
            return rows, collectives_table(cluster, rows)

        self._state.runner.start(self, work, self._show_collectives)

    def _offer_comparison(self, cluster: Cluster) -> None:
        question = slow_against_typical(self._summariser.run, cluster)
        self.compare_button.setVisible(bool(cluster.slow))
        self.compare_button.setEnabled(question is not None)
        if question:
            self.compare_button.setText(
                _("Compare {slow} with {typical}").format(slow=question.new.part, typical=question.base.part)
            )
        else:
            self.compare_button.setText(_("No Timelines to Compare"))

    def _show_ranks(self) -> None:
        if self._cluster:
            rows, role = (
                heat_map(self._cluster, list(RankFigure)[self.figure.currentIndex()]),
                self.group_by.currentData(),
            )
            self.ranks.show_table(rows.table.sort_by(f"{role}_place") if role else rows.table, rows.columns)

    def _show_collectives(self, result: tuple[Ints, pa.Table]) -> None:
        self._collective_rows, table = result
        self.collectives.show_table(table, COLLECTIVES.shown_columns(Rows(table)))
        if len(table):
            self._show_collective(0)

    def _show_collective(self, table_row: int) -> None:
        if self._cluster:
            matched_row = int(self._collective_rows[table_row])
            self.details.show_page(collective_page(self._cluster, matched_row, self._summariser.run))

    def _open_rank(self, table_row: int) -> None:
        name, run = self.ranks.source.table["part"][table_row].as_py(), self._summariser.run
        if run and name in run.part_names:
            self._state.link_followed.emit(Target(run.key, name))
        else:
            self._state.runner.announced.emit(_("{rank} left only summaries, so it has no timeline.").format(rank=name))

    def _compare(self) -> None:
        if self._cluster and (question := slow_against_typical(self._summariser.run, self._cluster)):
            self._state.comparison_wanted.emit(question)
