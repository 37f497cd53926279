"""Colours, fonts and icons."""

from functools import cache
from string import Template
from typing import NamedTuple

import PySide6
from PySide6.QtGui import QColor, QFont, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from tbdesk.storage.resources import RESOURCES

_Role = QPalette.ColorRole
# Older versions cannot make a `QFont.Tag`. Some ARM systems can install no newer one.
_HAS_FONT_TAGS = PySide6.__version_info__ >= (6, 8, 3)


class Theme(NamedTuple):
    dark: bool
    window: str
    canvas: str
    card: str
    border: str
    outline: str
    grid: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_fill: str
    selection: str
    danger: str
    warning: str
    good: str


LIGHT = Theme(
    dark=False,
    window="#fafafb",
    canvas="#f2f3f5",
    card="#ffffff",
    border="#e2e4e9",
    outline="#d0d4db",
    grid="#ebedf0",
    text="#1b1e24",
    muted="#5f6877",
    faint="#a3aab6",
    accent="#2563eb",
    accent_fill="#2563eb",
    selection="#e4ecfc",
    danger="#d1242f",
    warning="#9a5b00",
    good="#1a7f37",
)
DARK = Theme(
    dark=True,
    window="#1c1e23",
    canvas="#141519",
    card="#202329",
    border="#30343c",
    outline="#414651",
    grid="#2e323a",
    text="#e6e8ec",
    muted="#9ba3b1",
    faint="#666e7c",
    accent="#6ea0ff",
    accent_fill="#3570e6",
    selection="#283653",
    danger="#ff7070",
    warning="#e8b04c",
    good="#56d07a",
)


@cache
def icon(name: str) -> QIcon:
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


def keep_glyphs_as_written(font: QFont) -> None:
    """Stops a font from substituting glyphs, which turns `3x3` into `3×3`, so that a search in a PDF misses it."""
    if _HAS_FONT_TAGS:
        font.setFeature(QFont.Tag("calt"), 0)
    else:
        font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)  # This also turns off kerning.


def use_digits_of_equal_width(font: QFont) -> None:
    if _HAS_FONT_TAGS:
        font.setFeature(QFont.Tag("tnum"), 1)


def choose_font() -> None:
    """Keeps the desktop's font. If there is no desktop, replaces Qt's fallback font with a better one."""
    if QGuiApplication.font().family() == "Sans Serif":
        font = QFont(["Inter", "Noto Sans", "Sans Serif"])
        font.setPointSizeF(9.75)
        keep_glyphs_as_written(font)
        QGuiApplication.setFont(font)


def apply_theme(application: QApplication, theme: Theme) -> None:
    palette = QPalette(QColor(theme.card), QColor(theme.window))
    for colour, roles in (
        (theme.card, (_Role.Base, _Role.ToolTipBase)),
        (theme.window, (_Role.AlternateBase,)),
        (theme.text, (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText)),
        (theme.muted, (_Role.PlaceholderText,)),
        (theme.accent_fill, (_Role.Highlight,)),
        (theme.accent, (_Role.Link,)),
        ("white", (_Role.HighlightedText,)),
    ):
        for role in roles:
            palette.setColor(role, QColor(colour))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.faint))
    application.setPalette(palette)
    template = Template((RESOURCES / "themes" / "widgets.qss").read_text("utf-8"))
    sheet = template.substitute(theme._asdict(), icons=(RESOURCES / "icons").as_posix())
    if sheet != application.styleSheet():  # Qt would style every widget of every window again.
        application.setStyleSheet(sheet)
