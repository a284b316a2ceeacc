"""The breadcrumb: the run, its rank, and the way down to where the graph stands."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QMenu, QSizePolicy, QToolButton, QWidget

from viewer.core import units
from viewer.core.analysis.structure.titles import group_title
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.graph.groups import groups_down_to, siblings_of, viewpoint_in
from viewer.core.graph.viewpoints import breadcrumb
from viewer.core.messages import _
from viewer.core.model.arrays import NONE
from viewer.core.pages.evidence import and_more
from viewer.core.pages.text import shortened
from viewer.core.workspace.inside import AnalysedKernel
from viewer.ui.controllers.moves import go_to
from viewer.ui.controllers.navigator import Navigator
from viewer.ui.preferences.theme import theme
from viewer.ui.state.view_state import ViewState
from viewer.ui.widgets.controls import faint_label, fitted, menu_text, row
from viewer.ui.widgets.page_view import tooltip

_WIDEST_PX, _NARROWEST_PX, _MOST_LEVELS = 260, 80, 8
_CHOOSER_PX, _MOST_SIBLINGS = 14, 100


def _trail_to(kernel: AnalysedKernel) -> list[tuple[str, Viewpoint]]:
    """The way down to its task, whose place it takes."""
    if kernel.task is None:
        return breadcrumb(kernel.outer.analyses, Viewpoint())
    return breadcrumb(kernel.outer.analyses, Viewpoint(Level.TASK, kernel.task))[:-1]


class _Crumb(QWidget):
    def __init__(self, *, is_first: bool = False) -> None:
        super().__init__()
        self.button = QToolButton(autoRaise=True)
        self.button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.button.setStyleSheet("QToolButton { padding: 2px 1px }")
        self.button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.menu = QMenu(self)
        self.chooser = QToolButton(autoRaise=True, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.chooser.setText("▾")
        self.chooser.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.chooser.setFixedWidth(_CHOOSER_PX)
        self.chooser.setStyleSheet("QToolButton { padding: 0 }")
        self.chooser.setMenu(self.menu)
        self.chooser.hide()
        layout = row(*[] if is_first else [faint_label("›")], self.button, self.chooser, margin=0)
        layout.setSpacing(0)
        self.setLayout(layout)

    def show_title(self, title: str, *, is_here: bool) -> None:
        font = self.font()
        font.setBold(is_here)
        self.button.setFont(font)
        self.button.setText(menu_text(fitted(self.button.fontMetrics(), title, _WIDEST_PX)))
        self.button.setMinimumWidth(min(self.button.sizeHint().width(), _NARROWEST_PX))
        self.button.setToolTip(tooltip(title))
        self.button.setAccessibleName(title)
        self.chooser.setAccessibleName(_("Others beside {title}").format(title=title))


class _PartChooser(QComboBox):
    """A crumb that lists the run's parts. Unlike a menu, it finds one of a thousand ranks by typing its name."""

    def __init__(self) -> None:
        super().__init__(maxVisibleItems=24)
        self.setToolTip(_("The rank or part in view (Alt+Up, Alt+Down)"))
        self.setAccessibleName(_("Rank or part"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or W and S would pick items instead of zooming
        self.view().setMinimumWidth(240)
        self.currentTextChanged.connect(self.updateGeometry)

    @property
    def _label(self) -> str:
        return f"{fitted(self.fontMetrics(), self.currentText() or _('all ranks'), _WIDEST_PX // 2)} ▾"

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self._label) + 14, self.fontMetrics().height() + 10)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.hasFocus():
                painter.setPen(QColor(theme().accent))
                painter.drawRoundedRect(self.rect().adjusted(0, 0, -1, -1), 5, 5)
            painter.setPen(QColor(theme().ink))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._label)


class Breadcrumb(QWidget):
    run_clicked = Signal()
    level_clicked = Signal()

    def __init__(self, state: ViewState, navigator: Navigator) -> None:
        super().__init__()
        self._state, self._navigator = state, navigator
        self._title, self._has_parts, self._has_levels = "", False, False
        self._listed: list[str] = []
        self.trail: list[tuple[str, Viewpoint]] = []
        self.run, self.part, self._before_part = _Crumb(is_first=True), _PartChooser(), faint_label("›")
        self.levels = [_Crumb() for _level in range(_MOST_LEVELS)]
        self.kernel = _Crumb()
        self.setLayout(row(self.run, self._before_part, self.part, *self.levels, self.kernel, None, margin=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.run.button.clicked.connect(self.run_clicked)
        self.part.textActivated.connect(self._choose_part)
        self.kernel.button.clicked.connect(state.clear_selection)
        self.kernel.menu.aboutToShow.connect(self._list_kernels)
        for crumb in self.levels:
            crumb.button.clicked.connect(self._go_to_level)
            crumb.menu.aboutToShow.connect(self._list_siblings)
            crumb.menu.triggered.connect(self._go_to_sibling)
        for signal in (state.selection_changed, state.runs_changed, navigator.bound_for_changed):
            signal.connect(self._refresh)

    def show_place(self, title: str, *, has_parts: bool = False, has_levels: bool = False) -> None:
        """With parts and no levels, the place is all of the run's ranks."""
        self._title, self._has_parts, self._has_levels = title, has_parts, has_levels
        self._refresh()

    def _refresh(self) -> None:
        state = self._state
        has_levels = self._has_levels and state.is_open
        kernel = state.kernel if has_levels else None
        trail = _trail_to(kernel) if kernel else state.selection.trail(state.current.analyses) if has_levels else []
        if len(trail) > 1 and trail[1][1].level is Level.GROUP:  # then the whole run is in the first crumb's menu
            del trail[0]
        self.trail = trail[-_MOST_LEVELS:]
        self.run.show_title(self._title, is_here=not self.trail)
        self._list_parts(state.current.run.part_names if self._has_parts and state.is_open else [])
        for place, crumb in enumerate(self.levels):
            if place < len(self.trail):
                crumb.show_title(self.trail[place][0], is_here=not kernel and place == len(self.trail) - 1)
                crumb.chooser.setVisible(self.trail[place][1].level is Level.GROUP)
            crumb.setVisible(place < len(self.trail))
        if kernel:
            self.kernel.show_title(kernel.title, is_here=True)
            self.kernel.chooser.setVisible(len(kernel.siblings) > 1)
        self.kernel.setVisible(kernel is not None)

    def _list_kernels(self) -> None:
        """The cube and the vector kernel of a mixed task."""
        self.kernel.menu.clear()
        if kernel := self._state.kernel:
            for name, target in kernel.siblings.items():
                action = self.kernel.menu.addAction(menu_text(shortened(name)), partial(self._navigator.go, target))
                action.setCheckable(True)
                action.setChecked(target == kernel.whole)

    def _list_parts(self, names: list[str]) -> None:
        if names != self._listed:
            self._listed = names
            self.part.clear()
            self.part.addItems(names)
        if self.trail and (bound_for := self._navigator.bound_for):
            current = self._state.current
            self.part.setCurrentText(bound_for.part if bound_for.run == current.run.key else current.part.name)
        else:
            self.part.setCurrentIndex(-1)
        for widget in (self._before_part, self.part):
            widget.setVisible(len(names) > 1)

    def _choose_part(self, name: str) -> None:
        self._navigator.choose(self._state.current.run, name)

    def _go_to_level(self) -> None:
        place = next(place for place, crumb in enumerate(self.levels) if crumb.button is self.sender())
        viewpoint = self.trail[place][1]
        self._state.come_out(remember=False)
        go_to(self._state, viewpoint)
        self.level_clicked.emit()

    def _list_siblings(self) -> None:
        """Of very many, the nearest."""
        place = next(place for place, crumb in enumerate(self.levels) if crumb.menu is self.sender())
        menu, analyses = self.levels[place].menu, self._state.current.analyses
        structure, times = analyses.structure, analyses.group_times
        assert structure is not None
        assert times is not None
        here = groups_down_to(structure, self.trail[place][1])[-1]
        siblings = siblings_of(structure, here).tolist()
        first = max(0, min(siblings.index(here) - _MOST_SIBLINGS // 2, len(siblings) - _MOST_SIBLINGS))
        menu.clear()
        if place == 0:
            menu.addAction(_("the whole run")).setData(NONE)
            menu.addSeparator()
        for group in siblings[first : first + _MOST_SIBLINGS]:
            title, time = group_title(structure, group), units.duration(int(times.time_ns[group]))
            action = menu.addAction(f"{menu_text(shortened(title))}\t{time}")
            action.setData(group)
            action.setCheckable(group == here)
            action.setChecked(group == here)
        if len(siblings) > _MOST_SIBLINGS:
            menu.addAction(and_more(len(siblings) - _MOST_SIBLINGS)).setEnabled(False)

    def _go_to_sibling(self, action: QAction) -> None:
        if structure := self._state.current.analyses.structure:
            go_to(self._state, viewpoint_in(structure, action.data()))
            self.level_clicked.emit()
