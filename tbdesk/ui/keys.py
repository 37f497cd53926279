"""Groups of keys, and the keys that differ on macOS.

There, Qt's "Ctrl" is the Command key, and its "Meta" is the Control key.
"""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)

_ON_MACOS = {
    "Ctrl+Tab": "Meta+Tab",  # The system takes Command+Tab to switch apps, and Command+Space to search.
    "Ctrl+Shift+Tab": "Meta+Shift+Tab",
    "Ctrl+Space": "Alt+Esc",
    "Shift+F10": "Meta+Return",
    "F1": "Ctrl+/",
    "F5": "Ctrl+R",
    "Del": "Backspace",
}


def platform_keys(keys: str, platform: str = sys.platform) -> str:
    """Returns the text for a QKeySequence."""
    return _ON_MACOS.get(keys, keys) if platform == "darwin" else keys


def is_key(event: QKeyEvent, keys: str) -> bool:
    return QKeySequence(event.keyCombination()) == QKeySequence(platform_keys(keys))


def with_key_names(text: str, platform: str = sys.platform) -> str:
    """Returns a hint or a menu's text, with the names that the keys have on this platform's keyboards."""
    return text.replace("Ctrl+Space", "Option+Esc").replace("Ctrl", "Cmd") if platform == "darwin" else text
