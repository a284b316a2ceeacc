"""The two sides' timelines, one above the other and zoomed together."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from viewer.core import units
from viewer.core.analysis.scope import TimeRange, hull, shifted
from viewer.core.compare.side import Side
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints
from viewer.core.pages.text import shortened
from viewer.core.workspace.alignment import Anchor
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.opening import Opened
from viewer.core.workspace.selection import Selection
from viewer.ui.compare.state import ComparisonState
from viewer.ui.state.colouring import ColourBy, Colours, NameFills
from viewer.ui.state.view_state import ViewState
from viewer.ui.timeline.pane import TimelinePane
from viewer.ui.widgets.controls import bold_label, column, row


class SideTimeline(QWidget):
    """One side's timeline. It has its own view state, since the two sides may be one part at two different times."""

    def __init__(self, caption: str) -> None:
        super().__init__()
        self.state = ViewState(self)
        self.pane = TimelinePane(self.state, thinnest_track_px=1)  # two runs of 72 cores share half a window
        self.caption, self._caption = bold_label(), caption
        self.pane.overview.hide()
        self.pane.header.colour_by.hide()  # both sides go by name, so that they match
        self.caption.setContentsMargins(8, 2, 6, 2)
        self.setLayout(
            column(row(self.caption, self.pane.header, grow=self.pane.header, margin=0), self.pane, grow=self.pane)
        )
        self._standing_on: tuple[AnalysedPart, Anchor] | None = None
        self._label, self._lacks_what_is_lit = "", False
        self.state.selection_changed.connect(self._describe)

    def show_side(self, analysed: AnalysedPart, side: Side, anchor: Anchor, name_fills: NameFills) -> bool:
        """Show a side. Returns whether zero has moved."""
        self._label, self._lacks_what_is_lit = side.label, False
        has_moved = self._standing_on != (analysed, anchor)
        if has_moved:
            self.clear()
            self._standing_on, self.state.colours = (analysed, anchor), Colours(name_fills)
            self.state.workspace.take(Opened(runs=[analysed.run], part_groups=[(analysed,)]))
            self.state.workspace.align(anchor)
        self.state.stand_on(analysed, Selection(), reveal=False, remember=False)
        self.state.set_colour_by(ColourBy.NAME)
        self._describe()
        return has_moved

    def clear(self) -> None:
        self._standing_on = None
        self.state.workspace.close_all_runs()
        self.state.empty()

    def light(self, tasks: Ints, is_anything_lit: bool) -> None:
        """A side that has none of the tasks is dimmed as a whole."""
        self.state.stand_on(self.state.current, Selection(tasks=tasks), reveal=False, remember=False)
        self._lacks_what_is_lit = is_anything_lit and not len(tasks)
        if self._lacks_what_is_lit:
            self.state.dim_everything()
        self._describe()
        self.pane.keep_selection_in_view()

    def longest_selected(self) -> TimeRange | None:
        tasks, selected = self.state.current.part.tasks, self.state.selection.tasks
        if not len(selected) or tasks.span_ns is None:
            return None
        longest = selected[tasks.duration_ns[selected].argmax()]
        return self.state.shown.on_axis((int(tasks.start_ns[longest]), int(tasks.end_ns[longest])))

    def _describe(self) -> None:
        selection, tasks = self.state.selection, self.state.current.part.tasks
        words = [self._caption.format(run=self._label)]
        if selection.task is not None:
            words += [
                self.state.current.part.title(selection.task),
                units.duration(int(tasks.duration_ns[selection.task])),
            ]
        elif count := len(selection.tasks):
            words.append(ngettext("{count:,} task is lit", "{count:,} tasks are lit", count).format(count=count))
        elif self._lacks_what_is_lit:
            words.append(_("has none of these tasks"))
        self.caption.setText(" · ".join(map(shortened, words)))


class TwinTimelines(QSplitter):
    def __init__(self, state: ComparisonState) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=2)
        self._state, self._is_following = state, False
        self._name_fills = NameFills()
        self.base, self.new = self.sides = SideTimeline(_("Base: {run}")), SideTimeline(_("New: {run}"))
        for side in self.sides:
            self.addWidget(side)
        self.base.state.viewport.changed.connect(self._follow_base)
        self.new.state.viewport.changed.connect(self._follow_new)
        state.answered.connect(self._load)
        state.lit.connect(self._light)

    @property
    def in_use(self) -> SideTimeline:
        """The one that the keys act on."""
        return self.base if self.base.underMouse() else self.new

    def _load(self) -> None:
        answer = self._state.answer
        if answer is None:
            for timeline in self.sides:
                timeline.clear()
            return
        sides = answer.comparison.base, answer.comparison.new
        anchors = answer.anchors(self._state.workspace)
        moved = list(map(SideTimeline.show_side, self.sides, answer.parts, sides, anchors, [self._name_fills] * 2))
        homes, extents = [], []
        for timeline, side in zip(self.sides, sides, strict=True):
            windows, shown = side.timing.windows, timeline.state.shown
            if side.part.tasks.span_ns:
                homes.append(shifted((int(windows.start_ns[0]), int(windows.end_ns[-1])), -shown.origin_ns))
            extents.append(shown.on_axis(shown.analysed.extent_ns))
        for timeline in self.sides:
            timeline.state.viewport.set_bounds(hull(homes) or (0, 1), hull(extents))
        if any(moved):
            self.new.state.viewport.start_afresh()
            self._follow_new()

    def _light(self, base_tasks: Ints, new_tasks: Ints, zoom: bool) -> None:
        for timeline, tasks in zip(self.sides, (base_tasks, new_tasks), strict=True):
            timeline.light(tasks, is_anything_lit=bool(len(base_tasks) or len(new_tasks)))
        if zoom and (stretch := self.new.longest_selected() or self.base.longest_selected()):
            self.new.state.viewport.bring_into_view(*stretch)

    def _follow_base(self) -> None:
        self._follow(self.base, self.new)

    def _follow_new(self) -> None:
        self._follow(self.new, self.base)

    def _follow(self, leader: SideTimeline, follower: SideTimeline) -> None:
        if not self._is_following:
            self._is_following = True
            follower.state.viewport.show(leader.state.viewport.begin_ns, leader.state.viewport.end_ns, gesture=True)
            self._is_following = False
