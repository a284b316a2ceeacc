"""The pane's header: the tabs that fit, a menu of the rest, and the current tab's buttons."""

from functools import partial

from PySide6.QtCore import QEvent, QSignalBlocker, QSize
from PySide6.QtWidgets import QMenu, QSizePolicy, QTabBar, QTabWidget, QToolButton, QWidget

from viewer.core.messages import _
from viewer.ui.metrics.buttons import HeaderButton
from viewer.ui.metrics.tab import Tab
from viewer.ui.widgets.controls import menu_text, row, tool_button

_REFITTING_EVENTS = QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.LayoutRequest


class MetricsHeader(QWidget):
    """It stands in for the bar of `tabs`, which says which tabs the part has."""

    def __init__(self, tabs: QTabWidget, pages: list[Tab]) -> None:
        super().__init__()
        self._tabs, self._pages = tabs, pages
        self._fitted_to: object = None
        self._in_bar: list[int] = []
        """The places in `tabs` of the bar's tabs."""
        self.bar = QTabBar(expanding=False, usesScrollButtons=False)
        self.bar.setAccessibleName(_("Metrics"))
        self.more = tool_button(_("More") + " ▾", _("More tabs"))
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.setMenu(QMenu(self))
        layout = row(self.bar, self.more, None, *(page.controls for page in pages), margin=0)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        tabs.tabBar().hide()
        self.bar.currentChanged.connect(self._turn)
        self.more.menu().aboutToShow.connect(self._fill_menu)
        tabs.currentChanged.connect(self.refit)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, super().minimumSizeHint().height())

    def sizeHint(self) -> QSize:
        """What it holds follows from its width, and so must not decide that."""
        return self.minimumSizeHint()

    def event(self, event: QEvent) -> bool:
        if event.type() in _REFITTING_EVENTS:
            self.refit()
        return super().event(event)

    def refit(self) -> None:
        """The buttons lose their titles first, and then the last tabs go to the menu. The current one stays."""
        current, shown = self._tabs.currentIndex(), self._offered()
        controls = self._pages[current].controls
        buttons = controls.findChildren(HeaderButton)
        contents = self.width(), current, shown, [(button.text(), button.isHidden()) for button in buttons]
        if contents == self._fitted_to:
            return
        self._fitted_to = contents
        for page in self._pages:
            page.controls.setVisible(page.controls is controls)
        self._show(shown, current)

        def lacks_room() -> bool:
            needs = [self.bar, *(widget for widget in (self.more, *buttons) if not widget.isHidden())]
            return sum(widget.sizeHint().width() for widget in needs) > self.width()

        for button in buttons:
            button.show_title(bool(button.text()))
        for button in reversed(buttons):
            if lacks_room():
                button.show_title(False)
        for place in reversed([place for place in shown if place != current]):
            if lacks_room():
                self._show([other for other in self._in_bar if other != place], current)

    def _offered(self) -> list[int]:
        return [place for place in range(self._tabs.count()) if self._tabs.isTabVisible(place)]

    def _show(self, places: list[int], current: int) -> None:
        """The bar holds only the tabs that are seen. With hidden ones, Qt leaves it scrolled."""
        with QSignalBlocker(self.bar):
            if places != self._in_bar:
                for place in reversed(range(self.bar.count())):
                    self.bar.removeTab(place)
                for place in places:
                    self.bar.addTab(self._tabs.tabText(place))
            self.bar.resize(self.bar.sizeHint())
            self.bar.updateGeometry()  # a hidden bar does not tell the layout that it has grown
            self.bar.setCurrentIndex(places.index(current) if current in places else 0)
        self._in_bar = places
        self.more.setVisible(places != self._offered())

    def _turn(self, place_in_bar: int) -> None:
        self._tabs.setCurrentIndex(self._in_bar[place_in_bar])

    def _fill_menu(self) -> None:
        self.more.menu().clear()
        for place in self._offered():
            if place not in self._in_bar:
                title = menu_text(self._tabs.tabText(place))
                self.more.menu().addAction(title, partial(self._tabs.setCurrentIndex, place))
