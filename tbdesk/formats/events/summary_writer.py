"""Logging for training scripts, with tensorboardX's method names and arguments."""

import os
import re
import socket
import time
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from tbdesk.formats.events.file_writer import FLUSH_SECONDS, EventFileWriter
from tbdesk.formats.events.hparams_summaries import hparams_values
from tbdesk.formats.events.messages import Event
from tbdesk.formats.tfrecord.records import Closing

_STRING_DTYPE = 7


class SummaryWriter(Closing):
    """Threads and child processes may share it. What is pending is written at exit."""

    def __init__(
        self,
        logdir: str | os.PathLike[str] | None = None,
        comment: str = "",
        purge_step: int | None = None,
        *,
        flush_secs: float = FLUSH_SECONDS,
        filename_suffix: str = "",
        log_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        """`purge_step` marks a restart: what was logged earlier, from that step on, is superseded."""
        default = os.path.join("runs", f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}")
        self.logdir = os.fspath(logdir or log_dir or default)
        self._root = os.path.abspath(self.logdir)
        self._purge_step = purge_step
        self._flush_secs = flush_secs
        self._filename_suffix = filename_suffix
        self._closed = False
        self._files = {"": self._open("", purge_step)}

    def add_scalar(
        self, tag: str, scalar_value: Any, global_step: int | None = None, walltime: float | None = None
    ) -> None:
        """Stored as float32, the one precision that all of TensorBoard's loaders read."""
        _add(self._file(""), {"tag": tag, "simple_value": _number(scalar_value)}, global_step, walltime)

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: Mapping[str, Any],
        global_step: int | None = None,
        walltime: float | None = None,
    ) -> None:
        """Several lines on one chart: each goes to the run `<main_tag>/<key>` below this one."""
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
        """Goes to the run `name` below this one, by default the present time; "." is this run itself."""
        values = hparams_values(hparam_dict, metric_dict)
        values += [{"tag": tag, "simple_value": _number(value)} for tag, value in metric_dict.items()]
        folder = _inside(name or str(time.time()))
        with ExitStack() as stack:
            # A sweep may log thousands of these, so their files do not stay open.
            file = stack.enter_context(self._open(folder, None)) if folder else self._file("")
            for value in values:
                _add(file, value, global_step, None)

    def flush(self) -> None:
        for file in list(self._files.values()):
            file.flush()

    def close(self) -> None:
        self._closed = True
        with ExitStack() as stack:  # One that fails must not keep the others from closing.
            for file in list(self._files.values()):
                stack.enter_context(file)

    def _file(self, run: str) -> EventFileWriter:
        if run not in self._files:
            self._files.setdefault(run, self._open(_inside(run), self._purge_step))
        return self._files[run]

    def _open(self, folder: str, purge_step: int | None) -> EventFileWriter:
        if self._closed:
            raise ValueError(f"the writer of {self.logdir} is closed")
        path = os.path.join(self._root, folder)
        file = EventFileWriter(path, flush_secs=self._flush_secs, filename_suffix=self._filename_suffix)
        if purge_step is not None:
            file.add_event(Event(wall_time=time.time(), step=int(purge_step), session_log={"status": "START"}))
            file.flush()
        return file


def _add(file: EventFileWriter, value: dict[str, Any], step: int | None, wall_time: float | None) -> None:
    wall_time = time.time() if wall_time is None else wall_time
    file.add_event(Event(wall_time=wall_time, step=0 if step is None else int(step), summary={"value": [value]}))


def _number(value: Any) -> float:
    return float(value.item() if hasattr(value, "item") else value)


def _inside(run: str) -> str:
    """A run's folder, which a tag such as `/loss` or `../x` must not lead out of the log directory."""
    parts = [part for part in re.split(r"[/\\]", run) if part not in ("", ".")]
    return "/".join("__" if part == ".." else re.sub(r"^(.):", r"\1_", part) for part in parts)
