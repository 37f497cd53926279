"""Keeps a row of panels' tabs from overflowing, by showing the tabs of one topic at a time."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QTabBar, QWidget

from tbdesk.app.panels.registry import PanelKind
from tbdesk.feature_spec import Topic
from tbdesk.ui import widgets

_MARGIN = 12


class TopicSwitch(QWidget):
    """Lies over the right end of one of Qt's tab bars, and hides some of its tabs.

    If all tabs fit, it is hidden itself. Otherwise it shows the topics, and the bar shows the tabs of the current one.
    If those do not fit either, the bar shows as many tabs as fit, and a menu has them all.
    """

    def __init__(self, bar: QTabBar, bring_forward: Callable[[str], None]) -> None:
        super().__init__(bar)
        self._bar = bar
        self._bring_forward = bring_forward
        self._kinds: Sequence[PanelKind] = ()
        self._topics: list[Topic] = []
        self._topic: Topic | None = None
        self._last_used: dict[Topic, PanelKind] = {}
        self.topics = QTabBar(expanding=False, usesScrollButtons=False, elideMode=Qt.TextElideMode.ElideNone)
        self.topics.setProperty("role", "topics")
        self.topics.setAccessibleName("Topics of panels")
        self.topics.currentChanged.connect(self._choose)
        self.topics.tabBarClicked.connect(self._choose)
        self.all_panels = widgets.menu_button("All Panels", self._fill_menu)
        self.setLayout(widgets.row(self.topics, self.all_panels, margins=(_MARGIN, 0, _MARGIN, 0)))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.hide()

    def fit(self, kinds: Sequence[PanelKind]) -> None:
        """`kinds` has the panel of each tab of the bar."""
        self._kinds = kinds
        current = kinds[self._bar.currentIndex()]
        self._list_topics(current)
        if self._width_of(kinds) <= self._bar.width():
            self._show_only(kinds, None)
        elif all(self._fits(self._tabs_of(topic), self.topics) for topic in self._topics) and self._topics:
            self._show_only(self._tabs_of(self._topic), self.topics)
        else:
            shown = [current]
            for kind in (kind for kind in kinds if kind != current):
                if not self._fits([*shown, kind], self.all_panels):
                    break
                shown.append(kind)
            self._show_only(shown, self.all_panels)

    def _list_topics(self, current: PanelKind) -> None:
        topics = [topic for topic in Topic if any(kind.topic is topic for kind in self._kinds)]
        if current.topic:
            self._topic = current.topic
            self._last_used[current.topic] = current
        elif self._topic not in topics:
            self._topic = next(iter(topics), None)
        self.topics.blockSignals(True)
        if topics != self._topics:
            self._topics = topics
            while self.topics.count():
                self.topics.removeTab(0)
            for topic in topics:
                self.topics.addTab(topic.value)
        for index, topic in enumerate(topics):
            self.topics.setTabToolTip(index, ", ".join(kind.title for kind in self._kinds if kind.topic is topic))
            if topic is self._topic:
                self.topics.setCurrentIndex(index)
        self.topics.blockSignals(False)

    def _tabs_of(self, topic: Topic | None) -> list[PanelKind]:
        return [kind for kind in self._kinds if kind.topic in (topic, None)]

    def _width_of(self, kinds: Sequence[PanelKind]) -> int:
        """A hidden tab has no size, so each is taken to have the padding of the current one."""
        bar, text_width = self._bar, self._bar.fontMetrics().horizontalAdvance
        padding = bar.tabRect(bar.currentIndex()).width() - text_width(bar.tabText(bar.currentIndex()))
        return sum(text_width(kind.title) + max(padding, 2 * _MARGIN) + 1 for kind in kinds)

    def _fits(self, kinds: Sequence[PanelKind], control: QWidget) -> bool:
        return self._width_of(kinds) + control.sizeHint().width() + 2 * _MARGIN <= self._bar.width()

    def _show_only(self, shown: Collection[PanelKind], control: QWidget | None) -> None:
        for index, kind in enumerate(self._kinds):
            if self._bar.isTabVisible(index) != (kind in shown):  # A call that changes nothing cancels Qt's new layout.
                self._bar.setTabVisible(index, kind in shown)
        first = next(index for index, kind in enumerate(self._kinds) if kind in shown)
        if self._bar.tabRect(first).left() < 0:  # Qt scrolled while all tabs were visible. A resize scrolls back.
            QApplication.sendEvent(self._bar, QResizeEvent(self._bar.size(), self._bar.size()))
        self.topics.setVisible(control is self.topics)
        self.all_panels.setVisible(control is self.all_panels)
        self.setVisible(control is not None)
        if control:
            width = control.sizeHint().width() + 2 * _MARGIN
            self.setGeometry(self._bar.width() - width, 0, width, self._bar.height())

    def _choose(self, index: int) -> None:
        if index < 0:
            return
        kinds = [kind for kind in self._kinds if kind.topic is self._topics[index]]
        last_used = self._last_used.get(self._topics[index])
        has_focus = self.topics.hasFocus()
        self._bring_forward((last_used if last_used and last_used in kinds else kinds[0]).name)
        if has_focus:  # The arrow keys go on to the next topic.
            self.topics.setFocus()

    def _fill_menu(self, menu: QMenu) -> None:
        for topic in (*self._topics, None):
            menu.addSeparator()
            for kind in self._kinds:
                if kind.topic is topic:
                    menu.addAction(widgets.caption(kind.title), partial(self._bring_forward, kind.name))
