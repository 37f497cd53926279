"""Creates each dock's panel when its data arrives, and arranges the docks."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QMainWindow,
    QTabWidget,
    QWidget,
)

from tbdesk.app.dock import Dock
from tbdesk.app.dock_sizes import MAIN_AREA, SIDE_AREA, DockSizes
from tbdesk.app.dock_tabs import DockTabs
from tbdesk.app.panels.registry import OWN_PANELS, PANELS, PANELS_BY_TAB, PanelKind
from tbdesk.app.plugin_finder import PLUGIN_PREFIX, PluginFinder
from tbdesk.app.workbench import Workbench
from tbdesk.model.snapshot import Snapshot
from tbdesk.ui.panels.panel import Panel
from tbdesk.workspace.settings import WindowLayout

_FIRST_NAME = next(kind.name for kind in PANELS if not kind.at_side)


class Docks(QObject):
    rearranged = Signal()

    def __init__(self, window: QMainWindow, workbench: Workbench, prepare_dock: Callable[[QWidget], None]) -> None:
        """`prepare_dock` is called with each dock, because a floating dock is a separate window."""
        super().__init__(window)
        self._window = window
        self._workbench = workbench
        self._prepare_dock = prepare_dock
        self._docks = {kind.name: Dock(kind, window) for kind in PANELS_BY_TAB}
        self._tabs = DockTabs(window, self._docks.values(), self.bring_forward)
        self._closed_names: set[str] = set()
        self._available_names: set[str] = set()
        self._expects_data = False
        self._wanted_name = ""
        self._fitting_name = ""
        """The panel that was brought forward for the source that is still loading."""
        self._layout_timer = QTimer(self, singleShot=True, interval=0)
        self._layout_timer.timeout.connect(self._update_layout)
        self._sizes = DockSizes(window, self._layout_timer.start)
        options = QMainWindow.DockOption
        # Not GroupedDragging: with it, Qt crashes when a dock is dropped on a floating one.
        window.setDockOptions(options.AllowNestedDocks | options.AllowTabbedDocks)
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self._place_all()
        for dock in self._docks.values():
            self._connect(dock)
        self._plugin_panels: list[PanelKind] = []
        self.plugins = PluginFinder(workbench, self._add_plugin_panels)

        workbench.wide_side_toggled.connect(self._sizes.toggle_wide_side)
        workbench.selection_changed.connect(self._layout_timer.start)
        workbench.panel_finder.waiting_ended.connect(lambda: workbench.gui_steps.enqueue(self.update))

    def _connect(self, dock: Dock) -> None:
        self._prepare_dock(dock)
        dock.closed_by_user.connect(partial(self._note_closed, dock.kind.name))
        for signal in (dock.visibilityChanged, dock.topLevelChanged, dock.dockLocationChanged):
            signal.connect(lambda _: self._layout_timer.start())

    def _add_plugin_panels(self, kinds: list[PanelKind]) -> None:
        self._plugin_panels = kinds
        front = self.active_panel(None)
        main = [dock for dock in self._docks.values() if not dock.kind.at_side and not dock.isFloating()]
        for kind in kinds:
            dock = self._docks[kind.name] = Dock(kind, self._window)
            # Qt remembers the places of the docks that a restored layout named, but that did not exist yet.
            if not self._window.restoreDockWidget(dock):
                self._window.addDockWidget(MAIN_AREA, dock)
                if main:
                    self._window.tabifyDockWidget(main[0], dock)
            dock.hide()
            self._connect(dock)
        if kinds and front and (front_dock := front.parentWidget()):
            front_dock.raise_()
        if kinds or self._wanted_name:
            self.update()

    def _note_closed(self, name: str) -> None:
        self._closed_names.add(name)

    @property
    def available(self) -> list[Dock]:
        """The docks that have data to show, including closed ones."""
        return [dock for name, dock in self._docks.items() if name in self._available_names]

    @property
    def has_docked_main_panel(self) -> bool:
        return any(not dock.kind.at_side and not dock.isHidden() and not dock.isFloating() for dock in self.available)

    def active_panel(self, focus: QWidget | None) -> Panel | None:
        """Returns the main panel that has the focus, or else the one in front."""
        main = [dock for dock in self.available if not dock.kind.at_side and not dock.visibleRegion().isEmpty()]
        for dock in main:
            if focus and dock.isAncestorOf(focus):
                return dock.panel
        return main[0].panel if main else None

    def is_behind_tab(self, widget: QWidget) -> bool:
        return any(dock.isAncestorOf(widget) and not dock.panel.is_in_view for dock in self.available)

    def panel(self, name: str) -> Panel | None:
        return self._docks[name].panel if name in self._available_names else None

    @property
    def front(self) -> str:
        """The name of the wanted panel while its data is still loading, or else of the active panel."""
        active = self.active_panel(QApplication.focusWidget())
        return self._wanted_name or next((dock.kind.name for dock in self.available if dock.panel is active), "")

    def expect_new_data(self, wanted: str = "") -> None:
        """Call after opening a source. The `wanted` panel, or else the one that fits its data, comes to the front."""
        self._expects_data = True
        self._wanted_name = wanted
        self._fitting_name = ""
        if wanted:
            self._workbench.panel_finder.expect(wanted)

    def update(self) -> None:
        snapshot = self._workbench.snapshot
        has_added_dock = False
        names_with_data = self._workbench.panel_finder.names_to_show(snapshot)
        not_of_features = (*OWN_PANELS, *self._plugin_panels)
        for kind in (*PANELS, *self._plugin_panels):
            has_data = kind.has_data(snapshot) if kind in not_of_features else kind.name in names_with_data
            if has_data == (kind.name in self._available_names):
                continue
            dock = self._docks[kind.name]
            if not has_data:
                self._available_names.discard(kind.name)
                dock.hide()
            elif dock.has_panel:
                self._make_available(kind)
                has_added_dock = True
            else:
                # Building a panel and showing one are both slow, so let Qt handle events between them.
                if not has_added_dock:
                    dock.set_panel(kind.make(self._workbench))
                    dock.panel.keep_view(kind.name)
                    dock.panel.tab_changed.connect(partial(self._follow_tab, kind))
                self._workbench.gui_steps.enqueue(self.update)
                return
        if self._workbench.panel_finder.others_wait:  # The wanted or the fitting panel may be among them.
            self._update_layout()
            return
        if self._wanted_name in self._available_names:
            self.bring_forward(self._wanted_name)
            self._expects_data = False
            self._wanted_name = ""
        elif snapshot.sources and not snapshot.loading and not self._may_come_from_a_plugin(self._wanted_name):
            self._wanted_name = ""
        if self._expects_data and snapshot.sources:
            self._show_fitting_panel(snapshot)
        self._update_layout()

    def _show_fitting_panel(self, snapshot: Snapshot) -> None:
        """A panel that fits better takes over when its data arrives, unless the user has gone to another panel."""
        if self._fitting_name and not self._docks[self._fitting_name].panel.is_in_view:
            self._expects_data = False
            return
        newest = snapshot._replace(sources=snapshot.sources[-1:], problems=())
        fitting = next((kind for kind in PANELS if not kind.at_side and (kind.fits or kind.has_data)(newest)), None)
        if fitting and fitting.name != self._fitting_name and fitting.name in self._available_names:
            self._fitting_name = fitting.name
            self.bring_forward(fitting.name)
        self._expects_data = snapshot.loading and self._fitting_name != _FIRST_NAME

    def _may_come_from_a_plugin(self, name: str) -> bool:
        return name.startswith(PLUGIN_PREFIX) and not self.plugins.is_done

    def bring_forward(self, name: str) -> None:
        if name in self._available_names:
            # Ask first: when the old panel hides its parts, Qt may pass the focus to a text box.
            is_typing = isinstance(QApplication.focusWidget(), QLineEdit)
            self._closed_names.discard(name)
            self._docks[name].show()
            self._docks[name].raise_()
            if not is_typing:
                self._docks[name].panel.main_widget.setFocus()

    def cycle(self, steps: int) -> None:
        """Goes to the next (1) or the previous (-1) of the open main panels."""
        main = [dock for dock in self.available if not dock.kind.at_side and not dock.isHidden()]
        active = self.active_panel(QApplication.focusWidget())
        if main:
            current = next((index for index, dock in enumerate(main) if dock.panel is active), -steps)
            dock = main[(current + steps) % len(main)]
            dock.activateWindow()
            self.bring_forward(dock.kind.name)
            dock.panel.main_widget.setFocus()  # Even from a text box, which is now behind the tab.

    def reset(self) -> None:
        self._sizes.set_side_width(None)
        self._closed_names.clear()
        self._place_all()
        for dock in self.available:
            dock.setVisible(dock.panel.needs_tab)
        if front := next((dock for dock in self.available if not dock.kind.at_side), None):
            self.bring_forward(front.kind.name)
        self._update_layout()

    def layout(self) -> WindowLayout:
        records = self._window.saveGeometry(), self._window.saveState()
        geometry, docks = (bytes(record.toBase64().data()).decode() for record in records)
        closed = (name for name in self._closed_names if name not in self._docks or self._docks[name].isHidden())
        return WindowLayout(geometry, docks, self._sizes.side_width, tuple(sorted(closed)))

    def restore(self, layout: WindowLayout) -> None:
        """Qt ignores a damaged layout, and moves the window if its screen is no longer connected."""
        geometry, docks = (
            QByteArray.fromBase64(text.encode("ascii", "ignore")) for text in (layout.geometry, layout.docks)
        )
        self._window.restoreGeometry(geometry)
        if self._window.restoreState(docks):
            self._sizes.set_side_width(layout.side_width)
            self._closed_names = {
                name for name in layout.closed if name in self._docks or name.startswith(PLUGIN_PREFIX)
            }
            for name, dock in self._docks.items():
                dock.setVisible(name in self._available_names - self._closed_names and dock.panel.needs_tab)

    def _make_available(self, kind: PanelKind) -> None:
        front = self.active_panel(None)
        dock = self._docks[kind.name]
        self._available_names.add(kind.name)
        is_wanted = kind.name not in self._closed_names and dock.panel.needs_tab
        dock.setVisible(is_wanted and (kind.can_open_alone or self.has_docked_main_panel))
        for other in self.available:  # A problem may arrive before the data that it can be a tab beside.
            if not other.kind.can_open_alone and other.kind.name not in self._closed_names:
                other.setVisible(not other.isHidden() or self.has_docked_main_panel)
        self.rearranged.emit()  # Hide the start page at once, or the window would grow to hold it as well.
        if front and (front_dock := front.parentWidget()):
            front_dock.raise_()

    def _follow_tab(self, kind: PanelKind) -> None:
        """A panel that the user is looking at stays, even if it has become empty."""
        dock = self._docks[kind.name]
        panel = dock.panel
        dock.setWindowTitle(f"{kind.title} ({panel.tab_remark})" if panel.tab_remark else kind.title)
        if kind.name in self._available_names and not panel.is_in_view and panel.needs_tab == dock.isHidden():
            self._make_available(kind)
        self._layout_timer.start()

    def _place_all(self) -> None:
        for dock in self._docks.values():
            dock.setFloating(False)
            self._window.removeDockWidget(dock)
        main = [dock for dock in self._docks.values() if not dock.kind.at_side]
        for dock in self._docks.values():
            self._window.addDockWidget(SIDE_AREA if dock.kind.at_side else MAIN_AREA, dock)
            if dock in main[1:]:
                self._window.tabifyDockWidget(main[0], dock)
            dock.hide()

    def _update_layout(self) -> None:
        for dock in self.available:
            other_tabs = [other for other in self._window.tabifiedDockWidgets(dock) if not other.isHidden()]
            dock.set_tabbed(bool(other_tabs) and not dock.isFloating())
        self._tabs.update()
        self.rearranged.emit()
        self._sizes.update(self.available)
