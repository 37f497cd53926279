"""Saving and copying a panel's charts and their data: the dialogs, and the work in the background."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QWidget

from tbdesk.charts import picture
from tbdesk.model.problem import reason
from tbdesk.storage.output import replacing, safe_name
from tbdesk.tables import files
from tbdesk.ui import message_boxes
from tbdesk.ui.charts.picture_dialog import PictureDialog
from tbdesk.ui.charts.saving import PictureContents, Report, render_image, save_picture
from tbdesk.ui.context import PanelContext

_PICTURE_FORMATS = {"PNG picture (*.png)": ".png", "SVG drawing (*.svg)": ".svg", "PDF document (*.pdf)": ".pdf"}
_TABLE_FORMATS = {"CSV table (*.csv)": ".csv", "JSON (*.json)": ".json", "Parquet (*.parquet)": ".parquet"}


DataWriter = Callable[[str, BinaryIO, Report], None]
"""Takes the file's suffix, the open file, and a function to report progress to."""


class Exports:
    """`contents` and `data` are called on the GUI thread. Their results are used on a background thread."""

    def __init__(
        self,
        parent: QWidget,
        context: PanelContext,
        name: str,
        contents: Callable[[list[str]], PictureContents],
        data: Callable[[list[str]], DataWriter],
        current_keys: Callable[[], list[str]],
    ) -> None:
        """`current_keys` lists the existing charts. A chart may disappear while its menu or dialog is open."""
        self._parent, self._context, self._name, self._current_keys = parent, context, name, current_keys
        self._make_contents, self._data = contents, data
        self._folder = ""
        self._options = picture.PictureOptions()
        self._reported_at = 0.0

    def save(self, keys: list[str], options: picture.PictureOptions | None = None) -> None:
        contents = self._contents(keys)
        if not contents.charts:
            self._context.notify("There is no chart to save.")
            return
        title = "Save Chart" if len(keys) == 1 else f"Save {len(keys):,} Charts"
        if path := self._choose_file(title, keys, _PICTURE_FORMATS):
            self._write(path, partial(save_picture, contents, options or picture.PictureOptions(), path, self._report))

    def save_with_options(self, keys: list[str], all_keys: list[str]) -> None:
        dialog = PictureDialog(self._parent, self._options, keys, all_keys, self._contents)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._options = dialog.options._replace(title="" if dialog.options.title == "" else None, y_label=None)
            self.save(dialog.keys, dialog.options)
        dialog.deleteLater()

    def copy(self, keys: list[str]) -> None:
        contents = self._contents(keys)
        if not contents.charts:
            self._context.notify("There is no chart to copy.")
            return

        def put_on_clipboard(image: QImage) -> None:
            QApplication.clipboard().setImage(image)
            self._context.notify("Copied the picture")

        render = partial(render_image, contents, picture.PictureOptions(), self._report)
        self._context.tasks.run(
            render,
            put_on_clipboard,
            partial(_show_failure, self._parent, self._context, "The picture could not be copied"),
        )

    def save_data(self, keys: list[str]) -> None:
        if not (keys := self._existing(keys)):
            self._context.notify("There is no data to save.")
            return
        write_data = self._data(keys)

        def write(path: str) -> None:
            suffix = files.suffix_of(path)
            files.require_support(suffix)
            with replacing(path) as file:
                write_data(suffix, file, self._report)

        if path := self._choose_file("Export Data", keys, _TABLE_FORMATS):
            self._write(path, partial(write, path))

    def _existing(self, keys: list[str]) -> list[str]:
        existing = set(self._current_keys())
        return [key for key in keys if key in existing]

    def _contents(self, keys: list[str]) -> PictureContents:
        keys = self._existing(keys)
        return self._make_contents(keys) if keys else PictureContents([])

    def _choose_file(self, title: str, keys: list[str], kinds: dict[str, str]) -> str:
        name = safe_name(keys[0]) if len(keys) == 1 else ""
        return choose_file(self._parent, title, self._folder, name or self._name, kinds)

    def _write(self, path: str, work: Callable[[], object]) -> None:
        self._folder = os.path.dirname(path)
        write_in_background(self._parent, self._context, path, work)

    def _report(self, done: int, total: int) -> None:
        """Runs on the background thread."""
        if done < total and time.monotonic() > self._reported_at + 0.3:
            self._reported_at = time.monotonic()
            self._context.tasks.call(partial(self._context.notify, f"Saving… {done / total:.0%}"))


def choose_file(parent: QWidget, title: str, folder: str, name: str, kinds: dict[str, str]) -> str:
    """`kinds` maps each name filter to its suffix. Returns "" if the user cancels."""
    dialog = QFileDialog(parent, title, folder)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(kinds))
    default_suffix = next(iter(kinds.values()))
    dialog.setDefaultSuffix(default_suffix)
    dialog.selectFile(name + default_suffix)
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kinds[kind]))
    path = dialog.selectedFiles()[0] if dialog.exec() == QDialog.DialogCode.Accepted else ""
    if path and files.suffix_of(path) not in kinds.values():
        # Qt adds no suffix to a name such as `lr-0.1`, because it seems to have one.
        path += kinds.get(dialog.selectedNameFilter(), default_suffix)
        if os.path.exists(path) and not message_boxes.confirm(parent, title, f"Replace {path}?"):
            path = ""
    dialog.deleteLater()
    return path


def write_in_background(parent: QWidget, context: PanelContext, path: str, work: Callable[[], object]) -> None:
    context.notify(f"Saving {path}…")
    failed = partial(_show_failure, parent, context, f"{path} could not be saved")
    context.tasks.run(work, lambda _: context.notify(f"Saved {path}"), failed)


def _show_failure(parent: QWidget, context: PanelContext, message: str, error: Exception) -> None:
    context.notify("")
    if not isinstance(error, OSError | MemoryError | picture.PictureTooLarge | files.MissingExtra):
        raise error
    message_boxes.show_message(parent, "Not Saved", f"{message}: {reason(error)}.")
