"""Saves a logged image or audio clip in its original encoding."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice

from PySide6.QtWidgets import QMenu, QWidget

from tbdesk.formats.clips import suffix_for
from tbdesk.storage.output import replacing, safe_name
from tbdesk.ui import widgets
from tbdesk.ui.charts.exports import choose_file, write_in_background
from tbdesk.ui.context import PanelContext

_MAX_LISTED = 64


def add_sample_actions(menu: QMenu, text: str, labels: Mapping[int, str], action: Callable[[int], object]) -> None:
    """Adds one menu entry for a single sample, or a submenu for several samples. They are keyed by number, from 1."""
    if len(labels) == 1:
        menu.addAction(text, partial(action, next(iter(labels))))
    elif labels:
        list_samples(menu.addMenu(text.rstrip("…")), labels, action)


def list_samples(menu: QMenu, labels: Mapping[int, str], action: Callable[[int], object]) -> None:
    for number, label in islice(labels.items(), _MAX_LISTED):
        menu.addAction(widgets.caption(label[:80]) or f"Sample {number}", partial(action, number))


def save_original(parent: QWidget, context: PanelContext, name: str, data: bytes, among: dict[str, bytes]) -> None:
    def write() -> None:
        with replacing(path) as file:
            file.write(data)

    suffix = suffix_for(data, among)
    if path := choose_file(
        parent, "Save Original", "", safe_name(name), {f"{suffix.upper()} (*.{suffix})": f".{suffix}"}
    ):
        write_in_background(parent, context, path, write)
