"""The What-if view: changes on the left, and what a replay predicts on the right."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QScrollArea, QWidget

from viewer.core.analysis.efficiency.rates import NO_HINTS
from viewer.core.analysis.scope import Scope
from viewer.core.cluster.stages import pipeline_stages
from viewer.core.commands.whatif import job_prediction_result, prediction_document
from viewer.core.errors import NpuscopeError, RefusalError
from viewer.core.export.writer import write_json
from viewer.core.job_replay.job_prediction import JobPrediction
from viewer.core.messages import _
from viewer.core.names import natural_key
from viewer.core.pages.job_prediction import job_invitation_page, job_prediction_page
from viewer.core.pages.page import Headline, Page
from viewer.core.pages.prediction import invitation_page, prediction_page, refusal_page
from viewer.core.pages.text import TriedAdvice, join
from viewer.core.views.view_position import LONE_JOB
from viewer.core.whatif.changes import FollowAdvice, FollowJobAdvice
from viewer.core.whatif.predicting import Prediction
from viewer.core.whatif.scenario import Change
from viewer.core.workspace.analysed import AnalysedPart, PartKey
from viewer.core.workspace.job import Job
from viewer.core.workspace.opening import Opened
from viewer.core.workspace.picks import ComparisonRequest, Pick
from viewer.core.workspace.target import Scalings
from viewer.core.workspace.what_if import measured_behind, open_prediction, what_if, what_if_job
from viewer.ui.controllers.summariser import Summariser
from viewer.ui.inspect.advice import AdvicePane
from viewer.ui.metrics.tab import Tab
from viewer.ui.state.view_state import ViewState
from viewer.ui.what_if.changes import ChangeList
from viewer.ui.what_if.lists import WhatIf, WhatIfs
from viewer.ui.what_if.ranks import AppliedTo, RankChooser
from viewer.ui.widgets.controls import IconButton, column, row
from viewer.ui.widgets.headline import HeadlineStrip, under_headline
from viewer.ui.widgets.page_view import PageView
from viewer.ui.widgets.panel import GAP_PX, Panel, panels, with_side_pane

_LIST_PX = 380

Answer = tuple[Page, Prediction | JobPrediction | None]


class WhatIfView(Tab):
    """Changes to a part or to its whole job; a predicted run goes on from the part that it came from."""

    def __init__(self, state: ViewState, summariser: Summariser) -> None:
        super().__init__(state)
        self._summariser, self._lists, self.ranks = summariser, WhatIfs(self._take_edit), RankChooser()
        self._prediction: Prediction | JobPrediction | None = None
        self._job_answer: tuple[Job, WhatIf, Answer] | None = None
        """It is kept until the next edit, as it took a reading of every rank."""
        self._is_replaying_job = False
        self.text, self.menu, self._scroller = PageView(_("Prediction")), QMenu(self), QScrollArea(widgetResizable=True)
        self._scroller.setFrameShape(QFrame.Shape.NoFrame)
        self._scroller.setBackgroundRole(QPalette.ColorRole.Base)
        self._scroller.setAccessibleName(_("Changes"))
        self.add_button = QPushButton(_("Add a Change"))
        self.add_button.setMenu(self.menu)
        self.show_button, self.compare_button = QPushButton(_("Show as a Run")), QPushButton(_("Compare"))
        self.export_button = IconButton("ph.export", _("Save the prediction, as JSON"))
        self.headline, self.advice = HeadlineStrip(), AdvicePane(state, of_all_ranks=True)
        changes, middle = QWidget(), QWidget()
        buttons = row(self.show_button, self.compare_button, margin=GAP_PX)
        changes.setLayout(column(self.ranks, self._scroller, buttons, grow=self._scroller))
        below = panels(
            Qt.Orientation.Horizontal,
            Panel(changes, _("Changes"), None, self.add_button),
            Panel(self.text, _("Prediction"), None, self.export_button),
        )
        below.setStretchFactor(1, 1)
        below.setSizes([_LIST_PX, 1])
        middle.setLayout(under_headline(self.headline, below))
        self.setLayout(column(with_side_pane(middle, Panel(self.advice, _("Advice to try")))))
        self.export_button.clicked.connect(self._export)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.show_button.clicked.connect(self._show_as_run)
        self.compare_button.clicked.connect(self._compare)
        self.ranks.chosen.connect(self._take_ranks)
        state.emptied.connect(self._forget_lists)
        state.cluster_changed.connect(self._invite_again)
        state.runner.ended.connect(self._notice_end)
        for signal in (state.hints_changed, state.sweep_changed):
            signal.connect(self._forget_answer)

    @property
    def changes(self) -> ChangeList:
        return self._what_if.changes

    @property
    def has_subject(self) -> bool:
        return self.state.is_open or self.state.workspace.lone_job is not None

    def what_ifs(self) -> dict[PartKey, list[Change]]:
        return self._lists.changes()

    def what_if_ranks(self) -> dict[PartKey, list[str]]:
        return self._lists.ranks()

    def restore(self, what_ifs: Mapping[PartKey, list[Change]], ranks: Mapping[PartKey, list[str]]) -> None:
        self.forget()
        self._lists.restore(what_ifs, ranks)
        self.invalidate()

    def try_scalings(self, scalings: Scalings) -> None:
        """Try these scalings in place of the changes that were listed. They were priced on this part alone."""
        self.changes.clear()
        self.apply_to(AppliedTo.ALONE)
        for change in scalings.changes:
            self.changes.scale_tasks(*change)

    def apply_to(self, applied_to: AppliedTo, ranks: Sequence[str] = ()) -> None:
        what_if = self._what_if
        what_if.applied_to, what_if.ticked = applied_to, list(ranks)
        self._take_edit(what_if)

    def try_advice(self, tried: TriedAdvice) -> None:
        """Add this advice to the changes. Advice for the job and for one rank alone cannot be replayed together."""
        self.changes.drop(FollowAdvice if isinstance(tried.change, FollowJobAdvice) else FollowJobAdvice)
        if tried.change not in self.changes.listed():
            self.changes.add(tried.change)

    @property
    def _key(self) -> PartKey:
        return self._measured.key if self.state.is_open else LONE_JOB

    @property
    def _what_if(self) -> WhatIf:
        return self._lists.at(self._key, self._job is not None)

    @property
    def _job(self) -> Job | None:
        """The one that the part is a rank of."""
        if not self.state.is_open:
            return self.state.workspace.lone_job
        run, part = self._measured.run, self._measured.part
        is_rank = part.kernels and not part.capture.is_simulated and len(run.part_names) + len(run.plan.summarised) > 1
        return Job(run.plan, run.source) if is_rank else None

    @property
    def _rank_names(self) -> list[str]:
        if (job := self._job) is None:
            return []
        with_timeline = self._measured.run.part_names if self.state.is_open else ()
        return sorted([*with_timeline, *(rank.name for rank in job.plan.summarised)], key=natural_key)

    @property
    def _measured(self) -> AnalysedPart:
        return measured_behind(self.state.current.outer)

    def start(self) -> None:
        job, listed = self._job, self._what_if
        if self._scroller.widget() is not listed.changes:
            self._scroller.takeWidget()
            self._scroller.setWidget(listed.changes)
        self._show_ranks()
        if job is None or listed.applied_to is AppliedTo.ALONE:
            super().start()
        elif not listed.changes.rows or (listed.applied_to is AppliedTo.CHOSEN and not listed.ticked):
            cluster = self.state.workspace.clusters.get(job.plan)
            invite = partial(job_invitation_page, cluster, lacks_ranks=bool(listed.changes.rows))
            self.state.runner.start(self, lambda: (invite(), None), self.present)
        elif (kept := self._job_answer) and kept[0].plan is job.plan and kept[1] is listed:
            self.present(kept[2])
        else:
            self._replay_job(job, listed)

    def _replay_job(self, job: Job, listed: WhatIf) -> None:
        def take(answer: Answer) -> None:
            self._job_answer = job, listed, answer
            self.present(answer)

        state, options = self.state, self._summariser.worker_options
        hints = state.workspace.hints.get(self._key[0], NO_HINTS)
        predict = partial(
            what_if_job, job, listed.changes.listed(), listed.only, options, hints, state.workspace.matmul_sweep
        )
        self.state.runner.start(self, partial(_answer_for_job, predict), take)
        self.state.runner.progressed.emit(self, _("Replaying ranks"), None)
        self._is_replaying_job = True
        self.present((Page([Headline("…", why=join(_("Replaying the job, which reads each of its ranks…")))]), None))

    def _notice_end(self, key: object) -> None:
        """A result, if there is one, comes right after."""
        if key is self and self._is_replaying_job:
            self._is_replaying_job = False
            why = join(_("The replay was stopped. Edit a change to start it again."))
            self.present((Page([Headline(_("No prediction"), why=why)]), None))

    def _show_ranks(self) -> None:
        listed, names = self._what_if, self._rank_names
        self.ranks.setVisible(bool(names))
        if advised := listed.advised_ranks:
            applied_to = AppliedTo.ALL if set(advised) >= set(names) else AppliedTo.CHOSEN
            self.ranks.show_choice(names, applied_to, advised, [applied_to])
        else:
            possible = [choice for choice in listed.possible if self.state.is_open or choice is not AppliedTo.ALONE]
            self.ranks.show_choice(names, listed.applied_to, listed.ticked, possible)

    def _take_ranks(self) -> None:
        """At first, the rank that the user stands on is the one chosen."""
        if self._what_if.advised_ranks:
            return
        is_new = self.ranks.applied_to is not self._what_if.applied_to and self.state.is_open
        self.apply_to(self.ranks.applied_to, self.ranks.ticked or [self._key[1]] * is_new)

    def _take_edit(self, listed: WhatIf) -> None:
        self._lists.settle(listed, self._key)
        self._forget_answer()

    def _forget_answer(self) -> None:
        self._job_answer = None
        self.invalidate()

    def _invite_again(self) -> None:
        """The job's length is known once its ranks are summarised."""
        if self.has_subject and self._job and not self.changes.rows:
            self.invalidate()

    def _forget_lists(self) -> None:
        self._lists.clear()
        self._job_answer = None

    def prepare(self) -> Callable[[Scope], Answer]:
        analysed, changes, has_changes = self._measured, self.changes.listed(), bool(self.changes.rows)
        workspace = self.state.workspace
        cluster, sweep = workspace.clusters.get(analysed.run.plan), workspace.matmul_sweep
        hints = workspace.hints.get(analysed.run.key, NO_HINTS)
        self._keep(None)

        def work(_scope: Scope) -> Answer:
            if not has_changes:
                return invitation_page(analysed.analyses), None
            try:
                prediction = what_if(analysed, changes, cluster, hints, sweep)
            except RefusalError as error:
                return refusal_page(error), None
            return prediction_page(analysed.analyses, prediction), prediction

        return work

    def present(self, result: Answer) -> None:
        page, prediction = result
        headline, rest = page.split_headline()
        self.headline.show_headline(headline)
        self.text.show_page(rest)
        self._keep(prediction)

    def forget(self) -> None:
        self.state.runner.cancel(open_prediction)
        self._scroller.takeWidget()
        self.present((Page(), None))

    def _keep(self, prediction: Prediction | JobPrediction | None) -> None:
        self._prediction = prediction
        can_derive = isinstance(prediction, Prediction) and self.state.workspace.run(self._measured.run.key) is not None
        self.export_button.setEnabled(prediction is not None)
        is_of_job = isinstance(prediction, JobPrediction)
        why_not = _("To see a predicted run, apply the changes to this rank alone") if is_of_job else ""
        self.show_button.setToolTip(why_not)
        self.compare_button.setToolTip(why_not or _("Compare the predicted run with the measured one"))
        for button in (self.show_button, self.compare_button):
            button.setEnabled(can_derive)

    def _export(self) -> None:
        if isinstance(prediction := self._prediction, JobPrediction):
            document = job_prediction_result(prediction).document
        elif prediction:
            document = partial(prediction_document, self._measured.analyses, prediction)
        else:
            return
        self.state.saver.save(
            self, "prediction", {".json": "JSON"}, lambda path, inputs: write_json(path, document(), inputs)
        )

    def _fill_menu(self) -> None:
        self.menu.clear()
        if self.state.is_open:
            self.changes.offer(self.menu, self._measured, self.state.selection)
        else:
            self.changes.offer_for_summaries(self.menu)
        if (job := self._job) and (cluster := self.state.workspace.clusters.get(job.plan)):
            self.changes.offer_for_stages(self.menu, [stage.number for stage in pipeline_stages(cluster)])

    def _show_as_run(self) -> None:
        self._derive(self.state.run_derived.emit)

    def _compare(self) -> None:
        self._derive(partial(self._compare_with, self._measured.key))

    def _derive(self, then: Callable[[Opened], object]) -> None:
        run = self.state.workspace.run(self._measured.run.key)
        if run and isinstance(self._prediction, Prediction):
            label = self.state.workspace.label(run)
            work = partial(open_prediction, self._measured, label, self._prediction)
            self.state.runner.start(open_prediction, work, then)

    def _compare_with(self, measured: PartKey, opened: Opened) -> None:
        self.state.run_derived.emit(opened)
        run_key, part = measured
        if run := self.state.workspace.run(run_key):
            self.state.comparison_wanted.emit(ComparisonRequest(Pick(run, part), Pick(opened.runs[0], part)))


def _answer_for_job(predict: Callable[[], JobPrediction]) -> Answer:
    try:
        prediction = predict()
    except NpuscopeError as error:
        return refusal_page(error), None
    return job_prediction_page(prediction), prediction
