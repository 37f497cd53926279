"""The table of commands, from which the menus, the shortcuts and the help are built."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QContextMenuEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from tbdesk.app.cache_dialog import CacheDialog
from tbdesk.app.command_palette import CommandPalette
from tbdesk.app.help import show_about, show_shortcuts
from tbdesk.app.menu_entries import menu_entries
from tbdesk.ui import widgets
from tbdesk.ui.keys import platform_keys
from tbdesk.ui.load_rules_dialog import LoadRulesDialog
from tbdesk.ui.panels.panel import PaletteEntry, PanelAction
from tbdesk.workspace.settings import THEMES

if TYPE_CHECKING:
    from tbdesk.app.window import MainWindow


class Command(NamedTuple):
    text: str
    keys: str
    run: Callable[[MainWindow], object] | PanelAction
    """A PanelAction is handled by the active panel."""
    is_possible: Callable[[MainWindow], bool] = lambda window: True
    is_checked: Callable[[MainWindow], bool] | None = None
    role: QAction.MenuRole = QAction.MenuRole.NoRole
    """On macOS, a role moves the command to the application menu. Qt would otherwise guess one from the text."""


class Submenu(NamedTuple):
    text: str
    fill: Callable[[MainWindow, QMenu], None]
    """Called each time the submenu opens."""


def _has_sources(window: MainWindow) -> bool:
    return bool(window.workbench.snapshot.sources)


def _has_runs(window: MainWindow) -> bool:
    return bool(window.workbench.selection.runs)


def _fill_recent(window: MainWindow, menu: QMenu) -> None:
    for path in window.preferences.settings.recent:
        menu.addAction(widgets.caption(path), partial(window.open, [path]))
    if menu.isEmpty():
        menu.addAction("No Recent Sources").setEnabled(False)


def _fill_close(window: MainWindow, menu: QMenu) -> None:
    for source in window.workbench.snapshot.sources:
        menu.addAction(widgets.caption(source.label), partial(window.workspaces.close, [source.path]))
    if menu.isEmpty():
        menu.addAction("No Open Sources").setEnabled(False)


def _fill_previews(window: MainWindow, menu: QMenu) -> None:
    window.questions.fill_menu(menu)
    window.previews.fill_menu(menu)
    if menu.isEmpty():
        menu.addAction("No table or printed log is open").setEnabled(False)


def _fill_themes(window: MainWindow, menu: QMenu) -> None:
    def choose(name: str, _: bool) -> None:
        window.preferences.set_theme(name)

    for name in THEMES:
        widgets.add_switch(menu, f"&{name.title()}", window.preferences.settings.theme == name, partial(choose, name))


def _fill_show(window: MainWindow, menu: QMenu) -> None:
    def change(name: str, hide: Callable[[], object], shown: bool) -> None:
        if shown:
            window.docks.bring_forward(name)
        else:
            hide()

    for dock in window.docks.available:
        widgets.add_switch(menu, dock.kind.title, not dock.isHidden(), partial(change, dock.kind.name, dock.close))


def _fill_float(window: MainWindow, menu: QMenu) -> None:
    for dock in window.docks.available:
        widgets.add_switch(menu, dock.kind.title, dock.isFloating(), dock.setFloating)


def _apply_workspace(window: MainWindow) -> None:
    window.workspaces.apply(window.workspaces.file.choose("Apply Workspace"))


def _tick_all(ticked: bool, window: MainWindow) -> None:
    window.workbench.select(lambda selection: selection.tick([run.key for run in selection.listed], ticked))


def _show_context_menu(window: MainWindow) -> None:
    """Many keyboards, and all of Apple's, have no Menu key."""
    if widget := QApplication.focusWidget():
        place = widget.rect().center()
        event = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, place, widget.mapToGlobal(place))
        QApplication.sendEvent(widget, event)


_FIND_ANYTHING = Command(
    "Find An&ything…", "Ctrl+K", lambda window: CommandPalette(window, palette_entries(window)).open()
)
MENUS: dict[str, list[Command | Submenu | None]] = {
    "&File": [
        Command("&Open Folder…", "Ctrl+O", lambda window: window.choose_folder()),
        Command("Open &File…", "Ctrl+Shift+O", lambda window: window.choose_files()),
        Command("Open Loca&tion…", "Ctrl+L", lambda window: window.choose_location()),
        Submenu("Open &Recent", _fill_recent),
        None,
        Command(
            "Save Works&pace",
            "Ctrl+Alt+W",
            lambda window: window.workspaces.file.save(),
            lambda window: bool(window.workspaces.sources),
        ),
        Command(
            "Sa&ve Workspace As…",
            "Ctrl+Alt+Shift+W",
            lambda window: window.workspaces.save_as(),
            lambda window: bool(window.workspaces.sources),
        ),
        None,
        Command("&Save Picture…", "Ctrl+S", PanelAction.SAVE),
        Command("Save &All Charts…", "Ctrl+Alt+S", PanelAction.SAVE_ALL),
        Command("Save Picture &with Options…", "Ctrl+Shift+S", PanelAction.SAVE_WITH_OPTIONS),
        Command("&Export Data…", "Ctrl+E", PanelAction.SAVE_DATA),
        Command("E&xport Report…", "", lambda window: window.report.ask(), lambda window: window.report.is_possible),
        None,
        Submenu("&Close Source", _fill_close),
        Command("Close A&ll Sources", "Ctrl+W", lambda window: window.close_sources(), _has_sources),
        Command("&Quit", "Ctrl+Q", lambda window: window.close(), role=QAction.MenuRole.QuitRole),
    ],
    "&Edit": [
        Command(
            "&Undo",
            "Ctrl+Z",
            lambda window: window.workbench.views.go(-1),
            lambda window: window.workbench.views.can_go(-1),
        ),
        Command(
            "Re&do",
            "Ctrl+Shift+Z",
            lambda window: window.workbench.views.go(1),
            lambda window: window.workbench.views.can_go(1),
        ),
        None,
        Command("&Copy", "Ctrl+C", PanelAction.COPY),
        Command("&New Chart…", "Ctrl+N", PanelAction.NEW_CHART),
        Command("New For&mula…", "Ctrl+Shift+N", PanelAction.NEW_FORMULA),
        None,
        _FIND_ANYTHING,
        Command("&Filter This Panel", "Ctrl+F", PanelAction.FIND),
        Command("Filter &Runs", "Ctrl+Shift+F", lambda window: window.find_in("runs"), _has_runs),
        None,
        Submenu("Pre&view a File", _fill_previews),
    ],
    "&View": [
        Command("&Fit Everything", "F", PanelAction.FIT),
        None,
        Command("&Refresh Now", "F5", lambda window: window.workbench.session.refresh(), _has_sources),
        Command(
            "&Pause Following",
            "Ctrl+P",
            lambda window: window.workbench.follow(not window.workbench.following),
            is_checked=lambda window: not window.workbench.following,
        ),
        None,
        Submenu("&Theme", _fill_themes),
    ],
    "&Panels": [
        Submenu("&Show", _fill_show),
        Submenu("&Float", _fill_float),
        None,
        Command("&Next Panel", "Ctrl+Tab", lambda window: window.docks.cycle(1), _has_sources),
        Command("&Previous Panel", "Ctrl+Shift+Tab", lambda window: window.docks.cycle(-1), _has_sources),
        Command("&Reset Layout", "Ctrl+0", lambda window: window.docks.reset(), _has_sources),
    ],
    "&Help": [
        Command("Try the &Demo", "", lambda window: window.open_demo()),
        Command("&Shortcuts and Gestures", "F1", lambda window: show_shortcuts(window, shortcuts())),
        Command("&About tbdesk", "", show_about, role=QAction.MenuRole.AboutRole),
    ],
}
_NOT_IN_MENUS = [
    Command("Open Workspace…", "", lambda window: window.choose_workspace()),
    Command("Apply a Workspace to These Logs…", "", _apply_workspace, _has_sources),
    Command("Cache Size and Limit…", "", lambda window: CacheDialog(window.workbench, window).open()),
    Command("Exclude and Join…", "", lambda window: LoadRulesDialog(window.workbench.context, window).open()),
    Command("Show All Runs", "", partial(_tick_all, True), _has_runs),
    Command("Hide All Runs", "", partial(_tick_all, False), _has_runs),
    Command("Fill the Panel with the Chart", "", PanelAction.MAXIMISE),
    Command("Back to All Charts", "Esc", PanelAction.RESTORE),
    Command("Show Context Menu", "Shift+F10", _show_context_menu),
    Command("Next Match or Bad Tensor", "F3", PanelAction.NEXT),
    Command("Previous Match or Bad Tensor", "Shift+F3", PanelAction.PREVIOUS),
    Command("Go to Origin", "Ctrl+G", PanelAction.ORIGIN),
]
"""The commands that are seldom used, or that a panel also offers. They are in the palette, and have their shortcuts."""
COMMANDS = [*(entry for entries in MENUS.values() for entry in entries if isinstance(entry, Command)), *_NOT_IN_MENUS]


def _native_keys(command: Command) -> str:
    return QKeySequence(platform_keys(command.keys)).toString(QKeySequence.SequenceFormat.NativeText)


def shortcuts() -> list[tuple[str, str]]:
    """Returns each shortcut, as this platform writes it, with the name of its command."""
    return [(_native_keys(command), command.text.replace("&", "").rstrip("…")) for command in COMMANDS if command.keys]


def palette_entries(window: MainWindow) -> list[PaletteEntry]:
    """Returns every command that can run at the moment, and every panel, chart, run and preview."""
    entries = []
    for command in COMMANDS:
        if command is not _FIND_ANYTHING and (handler := _handler(window, command)):
            entries.append(PaletteEntry(command.text.replace("&", ""), _native_keys(command), handler))
    for name in THEMES:
        entries.append(PaletteEntry(f"Theme: {name.title()}", "", partial(window.preferences.set_theme, name)))
    in_menus: list[PaletteEntry] = []
    for dock in window.docks.available:
        bring_forward = partial(window.docks.bring_forward, dock.kind.name)
        entries.append(PaletteEntry(dock.kind.title, "Panel", bring_forward))
        entries += [entry._replace(first=bring_forward) for entry in dock.panel.palette_entries()]
        in_menus += [entry._replace(first=bring_forward) for entry in menu_entries(dock.panel, dock.kind.title)]
    return entries + window.previews.palette_entries() + in_menus


def build_menus(window: MainWindow) -> None:
    for title, entries in MENUS.items():
        menu = window.menuBar().addMenu(title)
        actions: list[tuple[Command, QAction]] = []
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, Submenu):
                submenu = menu.addMenu(entry.text)
                submenu.aboutToShow.connect(partial(_refill, window, submenu, entry))
            else:
                action = _action_of(window, entry)
                menu.addAction(action)
                actions.append((entry, action))
        # Disable actions only while the menu is open, or a shortcut would depend on when its menu was last opened.
        menu.aboutToShow.connect(partial(_update_actions, window, actions, True))
        menu.aboutToHide.connect(partial(_update_actions, window, actions, False))
    window.addActions([_action_of(window, command) for command in _NOT_IN_MENUS if command.keys])
    text = f"Find anything ({_native_keys(_FIND_ANYTHING)})"
    tip = "Find any command, panel, chart or run by its name"
    button = widgets.button(text, partial(_run, window, _FIND_ANYTHING), "quiet", tip)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Commands act on the panel that has the focus.
    corner = widgets.holder(widgets.row(button, margins=(0, 3, 2, 0)))
    corner.setParent(window.menuBar())
    window.menuBar().setCornerWidget(corner)


def _action_of(window: MainWindow, command: Command) -> QAction:
    action = QAction(command.text, window)
    action.setShortcut(QKeySequence(platform_keys(command.keys)))
    action.setMenuRole(command.role)
    action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)  # For floating docks too.
    action.setCheckable(command.is_checked is not None)
    action.triggered.connect(lambda: _run(window, command))
    return action


def _handler(window: MainWindow, command: Command) -> Callable[[], object] | None:
    """Returns the function that runs the command, or None if the command cannot run at the moment."""
    if isinstance(command.run, PanelAction):
        panel = window.active_panel()
        return panel.panel_actions().get(command.run) if panel else None
    return partial(command.run, window) if command.is_possible(window) else None


def _run(window: MainWindow, command: Command) -> None:
    if handler := _handler(window, command):
        handler()


def _update_actions(window: MainWindow, actions: list[tuple[Command, QAction]], is_open: bool) -> None:
    for command, action in actions:
        action.setEnabled(not is_open or _handler(window, command) is not None)
        if command.is_checked:
            action.setChecked(command.is_checked(window))


def _refill(window: MainWindow, menu: QMenu, entry: Submenu) -> None:
    menu.clear()
    entry.fill(window, menu)
