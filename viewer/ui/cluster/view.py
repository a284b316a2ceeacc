"""A job: its headline, each rank's step, what to do, and below them its ranks, collectives and links."""

from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton, QTabWidget, QWidget

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import RankFigure
from viewer.core.cluster.mean_steps import StepPiece
from viewer.core.export.tables import write_table
from viewer.core.messages import _
from viewer.core.model.arrays import Ints, no_rows
from viewer.core.pages.cluster import cluster_cards, cluster_headline, cluster_remarks, steps_title
from viewer.core.pages.collectives import collective_page
from viewer.core.pages.following import Followed, follow_wait
from viewer.core.pages.job_advice import ClusterLink, job_advice_limits
from viewer.core.pages.job_path import follow_leg
from viewer.core.pages.page import Headline, Page
from viewer.core.pages.parallelism import PARALLELISM_TABLES
from viewer.core.pages.text import Destination, Hue, faint, join
from viewer.core.tables.collectives import COLLECTIVES, collectives_table, longest_waits
from viewer.core.tables.columns import Column
from viewer.core.tables.job_path import JOB_PATH
from viewer.core.tables.ranks import RANKS, heat_map
from viewer.core.tables.spec import JobTable, Rows
from viewer.core.workspace.picks import slow_against_typical
from viewer.core.workspace.target import Target
from viewer.ui.cluster.heat_map import HeatMapModel, heat_legend
from viewer.ui.cluster.matrix import BandwidthMatrix
from viewer.ui.cluster.parallelism import ParallelismTab
from viewer.ui.cluster.path_panel import PathPanel
from viewer.ui.cluster.steps import RankBars
from viewer.ui.controllers.job_adviser import JobAdviser
from viewer.ui.controllers.summariser import Summariser
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.answer_layout import answer_layout, shared_out
from viewer.ui.widgets.cards import CardList
from viewer.ui.widgets.cells import PLAIN, CellLook, TableModel
from viewer.ui.widgets.controls import IconButton, column, narrow_combo, row
from viewer.ui.widgets.headline import HeadlineStrip
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.panel import Panel, panels
from viewer.ui.widgets.plots import PlotLegend
from viewer.ui.widgets.saving import TABLE_FORMATS
from viewer.ui.widgets.table import SortableTable

_FIGURE_OF_PIECE = {
    StepPiece.COMPUTING: RankFigure.COMPUTING,
    StepPiece.COMMUNICATING: RankFigure.EXPOSED,
    StepPiece.WAITING: RankFigure.CAUSED,
    StepPiece.IDLE: RankFigure.FREE,
}
"""The figure that shows which ranks a piece of the headline comes from."""
_MOST_BARS_AT_FIRST, _PANEL_FRAME_PX, _MOST_FOR_PICTURES = 8, 36, 2 / 3
_CULPRIT_KEYS = "last_arriver", "ran_before"
"""The columns of the collectives in which a click follows the wait."""


class _CollectivesModel(TableModel):
    def look(self, column: Column, row: int, value: Any) -> CellLook:
        return CellLook(ink=QColor(theme().palette[Hue.LINK])) if column.key in _CULPRIT_KEYS else PLAIN


class ClusterView(QWidget):
    def __init__(self, state: ViewState, summariser: Summariser, job_adviser: JobAdviser) -> None:
        super().__init__()
        self._state, self._summariser, self._job_adviser = state, summariser, job_adviser
        self._cluster: Cluster | None = None
        self._collective_rows: Ints = no_rows()
        self._collective_shown, self._was_shown = 0, False
        self.start_button, self.cards, self.bars = QPushButton(_("Summarise the Ranks")), CardList(), RankBars()
        self.headline, self.details, self.matrix = (
            HeadlineStrip(self.start_button),
            PageView(_("Collective")),
            BandwidthMatrix(),
        )
        self.ranks = SortableTable(state.runner, HeatMapModel)
        self.collectives = SortableTable(state.runner, _CollectivesModel)
        self.figure, self.group_by, self.tabs = narrow_combo(24), narrow_combo(14), QTabWidget(documentMode=True)
        self.figure.addItems([_("Each step: {figure}").format(figure=_(figure.value).lower()) for figure in RankFigure])
        self._legend, self.path = PlotLegend(), PathPanel(state)
        self.parallelism = [ParallelismTab(spec, state.runner) for spec in PARALLELISM_TABLES]
        self._assemble()

        state.cluster_changed.connect(self._refresh)
        state.job_advice_changed.connect(self._show_answer)
        state.theme_changed.connect(self._follow_theme)
        self.figure.activated.connect(self._show_ranks)
        self.group_by.activated.connect(self._show_ranks)
        self.bars.chosen.connect(self._find_bar_in_table)
        self.bars.activated.connect(self._open_bar)
        self.ranks.row_activated.connect(self._open_row)
        self.collectives.row_chosen.connect(self._show_collective)
        self.collectives.row_activated.connect(self._follow_wait)
        self.collectives.clicked.connect(self._follow_if_on_a_culprit)
        self.path.chart.followed.connect(self._follow_leg)
        self.path.found.connect(self._share_out_height)
        self.matrix.rank_activated.connect(self._open_rank_numbered)
        self.tabs.currentChanged.connect(self._show_details_if_wanted)
        self.headline.followed.connect(self._show_piece)
        self.cards.followed.connect(self._follow)
        self.details.followed.connect(self._leave_for)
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
        ranks, export = QWidget(), IconButton("ph.export", _("Export a table"))
        controls = row(self._legend, self.group_by, self.figure, grow=self._legend)
        ranks.setLayout(column(controls, self.ranks, grow=self.ranks))
        self.tabs.addTab(ranks, _("Ranks"))
        self.tabs.addTab(self.collectives, _("Collectives, by longest wait"))
        self.tabs.addTab(self.matrix, _("Bandwidth"))
        for tab in self.parallelism:
            self.tabs.addTab(tab, _(tab.spec.title))
            tab.rank_activated.connect(self._open_rank)
            tab.applies_changed.connect(partial(self.tabs.setTabVisible, self.tabs.indexOf(tab)))
        self.tabs.setCornerWidget(export)
        export.setMenu(menu := QMenu(self))
        export.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        for title, spec in ((_("Export Ranks…"), RANKS), (_("Export Collectives…"), COLLECTIVES)):
            menu.addAction(title, partial(self.export, spec))
        menu.addAction(_("Export the Critical Path…"), partial(self.export, JOB_PATH))
        names = {
            self.figure: _("Figure for each step"),
            self.group_by: _("Order of the ranks"),
            self.ranks: _("Ranks"),
            self.collectives: _("Collectives"),
        }
        for widget, name in names.items():
            widget.setAccessibleName(name)
        self._steps = Panel(self.bars, self.bars.accessibleName(), None, self.bars.caption)
        self._tables, self._collective = Panel(self.tabs), Panel(self.details)
        self._body = panels(Qt.Orientation.Vertical, self._steps, self.path, self._tables)
        self._body.setStretchFactor(2, 1)
        side = shared_out(Qt.Orientation.Vertical, (Panel(self.cards, _("What to do")), 50), (self._collective, 50))
        self._collective.hide()
        self.setLayout(answer_layout(self.headline, self._body, side))

    def _refresh(self) -> None:
        cluster = self._summariser.cluster
        is_new, self._cluster = cluster is not self._cluster, cluster
        self._show_answer()
        for panel in (self._steps, self.path, self._tables):
            panel.setVisible(cluster is not None)
        self.start_button.setVisible(cluster is None and not self._summariser.is_working)
        if not is_new:
            return
        self._state.runner.cancel(self)
        self.collectives.show_table(pa.table({}), ())
        self.details.show_page(Page())
        self.path.show_cluster(cluster)
        if cluster:
            self._show_cluster(cluster)

    def _show_answer(self) -> None:
        cluster, summariser = self._cluster, self._summariser
        if cluster:
            advised, progress = self._state.job_advice, self._job_adviser.remark
            limits = job_advice_limits(advised.report) if advised and advised.report.advice else ()
            remarks = filter(None, [faint(progress), *cluster_remarks(cluster), *map(faint, limits)])
            self.headline.show_headline(cluster_headline(cluster, advised))
            self.cards.show_cards(cluster_cards(cluster, advised, summariser.run), join(*remarks, separator="\n"))
        else:
            waiting = _("Summarising the ranks…") if summariser.is_working else _("The ranks are not summarised.")
            self.headline.show_headline(Headline(_("Cluster"), why=join(summariser.failure or waiting)))
            self.cards.show_cards([])

    def _follow_theme(self) -> None:
        self._legend.show_entries(heat_legend())
        self._show_collective(self._collective_shown)

    def _show_cluster(self, cluster: Cluster) -> None:
        roles = list(cluster.places_by_role)
        self.group_by.clear()
        for role in roles:
            self.group_by.addItem(_("Group by {role}").format(role=role), role)
        self.group_by.addItem(_("In rank order"))
        self.group_by.setVisible(bool(roles))
        self.figure.setVisible(int((cluster.figures.steps >= 0).sum()) > 1)
        self.figure.setCurrentIndex(list(RankFigure).index(cluster.telling_figure))
        self._show_ranks()
        self.matrix.show_links(cluster.links, cluster.unplaced_links)
        self._legend.show_entries(heat_legend())
        for tab in self.parallelism:
            tab.show_cluster(cluster)
        self.bars.show_cluster(cluster)
        self._steps.title.setText(steps_title(cluster))

        def work() -> tuple[Ints, pa.Table]:
            rows = longest_waits(cluster)
            return rows, collectives_table(cluster, rows)

        self._state.runner.start(self, work, self._show_collectives)

    def _share_out_height(self) -> None:
        """The tables get what is left, but never less than a third."""
        count = min(len(self._cluster.records) if self._cluster else 0, _MOST_BARS_AT_FIRST)
        sizes_px = [_PANEL_FRAME_PX + self.bars.height_for(count), self.path.wanted_px]
        room_px = self._body.height() - 2 * self._body.handleWidth()
        sizes_px = [round(size_px * min(1, _MOST_FOR_PICTURES * room_px / sum(sizes_px))) for size_px in sizes_px]
        self._body.setSizes([*sizes_px, room_px - sum(sizes_px)])

    def showEvent(self, event: QShowEvent) -> None:
        if not self._was_shown:  # only now has it its size
            self._was_shown = True
            self._share_out_height()

    def _show_ranks(self) -> None:
        if self._cluster:
            rows, role = (
                heat_map(self._cluster, list(RankFigure)[self.figure.currentIndex()]),
                self.group_by.currentData(),
            )
            columns = [replace(shown, is_main=shown.key != "clock_offset_ns") for shown in rows.columns]
            self.ranks.show_table(rows.table.sort_by(f"{role}_place") if role else rows.table, columns)

    def _show_collectives(self, result: tuple[Ints, pa.Table]) -> None:
        self._collective_rows, table = result
        self.collectives.show_table(table, COLLECTIVES.shown_columns(Rows(table)))
        self._show_collective(0)
        self._show_details_if_wanted()

    def _show_collective(self, table_row: int) -> None:
        self._collective_shown = table_row
        if self._cluster and table_row < len(self.collectives.source.table):
            matched_row = int(self._collective_rows[table_row])
            self.details.show_page(collective_page(self._cluster, matched_row, self._summariser.run))

    def _show_details_if_wanted(self) -> None:
        self._collective.setVisible(self.tabs.currentWidget() is self.collectives and len(self._collective_rows) > 0)

    def _show_piece(self, piece: StepPiece) -> None:
        """Select the rank that has, or causes, most of it."""
        figure = _FIGURE_OF_PIECE[piece]
        self.tabs.setCurrentIndex(0)
        self.figure.setCurrentIndex(list(RankFigure).index(figure))
        self._show_ranks()
        times_ns = self.ranks.source.table[figure.name]
        self.ranks.follow(pc.index(times_ns, pc.max(times_ns)).as_py())

    def _find_bar_in_table(self, place: int) -> None:
        self.ranks.follow(self.ranks.source.table["part"].to_pylist().index(self.bars.rows[place].label))

    def _open_bar(self, place: int) -> None:
        self._open_rank(self.bars.rows[place].label)

    def _open_row(self, table_row: int) -> None:
        self._open_rank(self.ranks.source.table["part"][table_row].as_py())

    def _open_rank_numbered(self, rank: int) -> None:
        records = self._cluster.records if self._cluster else ()
        if name := next((record.name for record in records if record.rank == rank), None):
            self._open_rank(name)

    def _open_rank(self, name: str) -> None:
        run = self._summariser.run
        if run and name in run.part_names:
            self._leave_for(Target(run.key, name))
        else:
            self._state.runner.announced.emit(_("{rank} left only summaries, so it has no timeline.").format(rank=name))

    def _follow_leg(self, leg: int) -> None:
        if path := self.path.chart.path:
            self._go_behind(follow_leg(path, leg, self._summariser.run))

    def _follow_if_on_a_culprit(self, index: QModelIndex) -> None:
        source = self.collectives.source
        if source.columns[index.column()].key in _CULPRIT_KEYS:
            self._follow_wait(int(source.rows[index.row()]))

    def _follow_wait(self, table_row: int) -> None:
        if self._cluster:
            self._go_behind(follow_wait(self._cluster, int(self._collective_rows[table_row]), self._summariser.run))

    def _go_behind(self, followed: Followed) -> None:
        if followed.target:
            self._leave_for(followed.target)
        else:
            self._state.runner.announced.emit(followed.words)

    def _leave_for(self, destination: Destination) -> None:
        """Back then returns to this view."""
        if isinstance(destination, Target):
            self._state.history.visit(Target(destination.run, "", is_job=True))
        self._state.link_followed.emit(destination)

    def _follow(self, destination: Destination) -> None:
        if destination is ClusterLink.BANDWIDTH:
            self.tabs.setCurrentWidget(self.matrix)
        elif destination is not ClusterLink.COMPARISON:
            self._leave_for(destination)
        elif self._cluster and (question := slow_against_typical(self._summariser.run, self._cluster)):
            self._state.comparison_wanted.emit(question)
