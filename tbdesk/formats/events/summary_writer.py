"""Logging for training scripts, with tensorboardX's method names and arguments."""

import os
import re
import socket
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any

from tbdesk.formats.events.file_writer import FLUSH_SECONDS, new_file_name, open_event_file
from tbdesk.formats.events.hparams_summaries import hparams_values
from tbdesk.formats.events.messages import Event
from tbdesk.formats.tfrecord.appending import Appender
from tbdesk.formats.tfrecord.records import Closing

_STRING_DTYPE = 7


class SummaryWriter(Closing):
    """Threads and child processes may share one writer. Pending records are written at exit."""

    def __init__(
        self,
        logdir: str | os.PathLike[str] | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: float = FLUSH_SECONDS,
        filename_suffix: str = "",
        *,
        log_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        """`purge_step` marks a restart: what was logged earlier, from that step on, is superseded.

        `max_queue` is accepted as in tensorboardX, but has no effect.
        """
        default = os.path.join("runs", f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}")
        self.logdir = os.fspath(logdir or log_dir or default)
        self._root = os.path.abspath(self.logdir)
        self._purge_step = purge_step
        self._flush_secs = flush_secs
        # One name for the files of all its runs, so that every process that shares the writer picks the same ones.
        self._file_name = new_file_name(filename_suffix)
        self._files = {"": self._open("", purge_step)}

    def add_scalar(
        self,
        tag: str,
        scalar_value: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        display_name: str = "",
        summary_description: str = "",
    ) -> None:
        """The value is stored as float32, the only precision that all of TensorBoard's loaders read."""
        value: dict[str, Any] = {"tag": tag, "simple_value": _number(scalar_value)}
        if display_name or summary_description:
            value["metadata"] = {"display_name": display_name, "summary_description": summary_description}
        _add(self._file(""), value, global_step, walltime)

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: Mapping[str, Any],
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Logs several lines for one chart. Each goes to the run `<main_tag>/<key>` below this one."""
        walltime = time.time() if walltime is None else walltime
        for key, value in tag_scalar_dict.items():
            _add(
                self._file(f"{main_tag}/{key}"),
                {"tag": main_tag, "simple_value": _number(value)},
                global_step,
                walltime,
            )

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: int | None = None,
        bins: Any = "tensorflow",
        walltime: float | None = None,
        max_bins: int | None = None,
    ) -> None:
        """`bins` is "tensorflow", or anything that `numpy.histogram` takes."""
        from tbdesk.formats.events.array_summaries import histogram_fields

        _add(self._file(""), {"tag": tag, "histo": histogram_fields(values, bins, max_bins)}, global_step, walltime)

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: int | None = None,
        walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:
        """Pixels are uint8, or run from 0 to 1."""
        from tbdesk.formats.events.array_summaries import image_fields

        _add(self._file(""), {"tag": tag, "image": image_fields(img_tensor, dataformats)}, global_step, walltime)

    def add_text(
        self, tag: str, text_string: str, global_step: int | None = None, walltime: float | None = None
    ) -> None:
        text = text_string.encode("utf-8", "backslashreplace")
        tensor = {"dtype": _STRING_DTYPE, "tensor_shape": {"dim": [{"size": 1}]}, "string_val": [text]}
        value = {"tag": f"{tag}/text_summary", "tensor": tensor, "metadata": {"plugin_data": {"plugin_name": "text"}}}
        _add(self._file(""), value, global_step, walltime)

    def add_hparams(
        self,
        hparam_dict: Mapping[str, Any],
        metric_dict: Mapping[str, Any],
        name: str | None = None,
        global_step: int | None = None,
    ) -> None:
        """Logs to the run `name` below this one. The default name is the current time, and "." is this run."""
        values = hparams_values(hparam_dict, metric_dict)
        values += [{"tag": tag, "simple_value": _number(value)} for tag, value in metric_dict.items()]
        folder = _run_folder(name or str(time.time()))
        with ExitStack() as stack:
            # A sweep may log thousands of these, so their files do not stay open.
            file = stack.enter_context(closing(self._open(folder, None))) if folder else self._file("")
            for value in values:
                _add(file, value, global_step, None)

    def flush(self) -> None:
        for file in list(self._files.values()):
            file.flush()

    def close(self) -> None:
        """Logging again opens the files again, as in tensorboardX."""
        files, self._files = self._files, {}
        with ExitStack() as stack:  # If one file fails to close, the others are still closed.
            for file in files.values():
                stack.callback(file.close)

    def _file(self, run: str) -> Appender:
        return self._files.get(run) or self._files.setdefault(run, self._open(_run_folder(run), self._purge_step))

    def _open(self, folder: str, purge_step: int | None) -> Appender:
        return open_event_file(os.path.join(self._root, folder, self._file_name), self._flush_secs, purge_step)


def _add(file: Appender, value: dict[str, Any], step: int | None, wall_time: float | None) -> None:
    wall_time = time.time() if wall_time is None else wall_time
    event = Event(wall_time=wall_time, step=0 if step is None else int(step), summary={"value": [value]})
    file.append(event.SerializeToString())


def _number(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _run_folder(run: str) -> str:
    """Returns a run's folder, which stays inside the log directory even for a tag such as `/loss` or `../x`."""
    parts = [part for part in re.split(r"[/\\]", run) if part not in ("", ".")]
    return "/".join("__" if part == ".." else re.sub(r"^(.):", r"\1_", part) for part in parts)
