"""The Advice view: every piece of advice in full, what all would save together, and what was looked for."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent

from viewer.core.analysis.scope import Scope
from viewer.core.export.tables import write_table
from viewer.core.messages import _
from viewer.core.pages.advice import advice_in_all
from viewer.core.pages.cluster import cluster_headline
from viewer.core.pages.job_advice import job_advice_in_all, job_cards, nothing_for_the_job
from viewer.core.pages.page import Page
from viewer.core.pages.text import faint
from viewer.core.tables.advice import ADVICE, job_advice_table
from viewer.ui.controllers.job_adviser import JobAdviser
from viewer.ui.controllers.summariser import Summariser
from viewer.ui.inspect.advice import AdvicePane
from viewer.ui.inspect.headline import PartHeadline
from viewer.ui.metrics.buttons import HeaderButton
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import column
from viewer.ui.widgets.headline import HeadlineStrip
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.panel import GAP_PX, Panel, with_side_pane
from viewer.ui.widgets.saving import TABLE_FORMATS


class _AllAdvice(AdvicePane):
    """The job's cards, if the part is in one."""

    def __init__(self, state: ViewState, summariser: Summariser, job_adviser: JobAdviser) -> None:
        super().__init__(state, in_full=True)
        self._summariser, self._job_adviser = summariser, job_adviser

    def refresh(self) -> None:
        adviser, advised = self._job_adviser, self._state.job_advice
        if adviser.is_a_job and self.isVisible():
            cards = job_cards(advised, self._summariser.run) if advised else []
            self.show_cards(cards, faint(adviser.remark or ("" if cards else nothing_for_the_job())))
        else:
            super().refresh()


class AdviceView(Tab):
    def __init__(self, state: ViewState, summariser: Summariser, job_adviser: JobAdviser) -> None:
        super().__init__(state)
        self._summariser, self._job_adviser = summariser, job_adviser
        self.headline, self.job_headline = PartHeadline(state), HeadlineStrip()
        self.cards, self.text = _AllAdvice(state, summariser, job_adviser), PageView(_("Looked for"))
        self.export_button = HeaderButton("ph.export", _("Export…"), _("Save the advice as a table"), self._export)
        body = with_side_pane(Panel(self.cards, _("What to change"), None, self.export_button), Panel(self.text))
        self.setLayout(layout := column(self.headline, self.job_headline, body, grow=body))
        layout.setSpacing(GAP_PX)
        self.job_headline.hide()
        state.advice_report_changed.connect(self.invalidate)
        state.job_advice_changed.connect(self._follow_job)
        state.cluster_changed.connect(self._ask_for_job)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._ask_for_job()
        self._follow_job()

    def prepare(self) -> Callable[[Scope], Page]:
        if self._job_adviser.is_a_job:
            return lambda _scope: Page()
        analyses, report = self.state.current.analyses, self.state.advice_report
        return lambda _scope: advice_in_all(analyses, report) if report else Page()

    def present(self, result: Page) -> None:
        advised = self.state.job_advice
        self.text.show_page(job_advice_in_all(advised.report) if advised and advised.report.is_complete else result)

    def forget(self) -> None:
        self.present(Page())

    def _ask_for_job(self) -> None:
        if self.isVisible():
            self._job_adviser.read_every_rank()

    def _follow_job(self) -> None:
        is_a_job, cluster = self._job_adviser.is_a_job, self._summariser.cluster
        self.headline.setVisible(not is_a_job)
        self.job_headline.setVisible(is_a_job)
        self.export_button.setEnabled(not is_a_job or self._job_adviser.is_complete)
        if is_a_job and cluster and self.isVisible():
            self.job_headline.show_headline(cluster_headline(cluster, self.state.job_advice))
            self.present(Page())

    def _export(self) -> None:
        if advised := self.state.job_advice:
            write = partial(write_table, table=job_advice_table(advised.report))
            self.state.saver.save(self, ADVICE.name, TABLE_FORMATS, lambda path, inputs: write(path, inputs=inputs))
        else:
            self.state.export(self, ADVICE.name)
