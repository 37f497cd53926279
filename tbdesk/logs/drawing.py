"""The work of the process that draws for `Logs.plot`. `drawing_process.py` starts it and talks to it."""

import os
import pickle
import signal
import sys
import tempfile
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tbdesk.console import reading
from tbdesk.console.messages import CommandError, collecting_warnings
from tbdesk.console.plot_command import PlotCommand, add_plot_flags
from tbdesk.feature_spec import plotters_of
from tbdesk.features.registry import FEATURES
from tbdesk.loading.session import Session
from tbdesk.logs.keywords import KeywordParser
from tbdesk.logs.sources import LoadRequest, LogsVersion
from tbdesk.model.patterns import PatternError
from tbdesk.model.problem import reason
from tbdesk.model.snapshot import Snapshot


class DrawingOrder(NamedTuple):
    version: LogsVersion
    words: list[str]
    """The flags of `tbdesk plot`."""
    suffix: str
    in_use: dict[int, int]
    """The number of each version that still exists, with the number of its logs."""
    environment: dict[str, str]
    """It may have changed since the process started, for example to add credentials."""


class DrawnPicture(NamedTuple):
    data: bytes
    warnings: list[str]


def plot_parser() -> KeywordParser:
    parser = KeywordParser("plot")
    add_plot_flags(parser, plotters_of(FEATURES))
    return parser


def plot_command(words: list[str]) -> PlotCommand:
    """Raises ValueError."""
    parser = plot_parser()
    return PlotCommand(parser, plotters_of(FEATURES), parser.parse_args(words))


def refuse_other_arguments(names: Iterable[str]) -> None:
    """Says where the flags of `tbdesk plot` that are not about drawing belong in Python."""
    for_reading = vars(reading.parser_for("plot", "", reads_tables=True).parse_args(["logs"]))
    for name in names:
        if name == "output":
            raise TypeError("plot() has no argument `output`; call save(path) on the figure that it returns")
        if name in for_reading:
            raise TypeError(f"plot() has no argument `{name}`; tbdesk.load() takes the options for reading")


class PictureDrawer:
    """Keeps the logs that it has read for as long as the other process uses them."""

    def __init__(self) -> None:
        self._sessions: dict[int, Session] = {}
        """By the number of the logs."""
        self._snapshots: dict[int, Snapshot] = {}
        """By the number of the version."""

    def answer(self, order: DrawingOrder) -> DrawnPicture | Exception:
        """An exception is of a built-in type, so that it can be pickled."""
        try:
            self._forget_all_but(order.in_use)
            return self._draw(order)
        except (CommandError, PatternError, ValueError) as error:
            return ValueError(str(error))
        except MemoryError as error:
            return MemoryError(reason(error))
        except OSError as error:
            return OSError(str(error))
        except Exception:
            return RuntimeError(f"unexpected error while drawing:\n{traceback.format_exc()}")

    def _draw(self, order: DrawingOrder) -> DrawnPicture:
        version = order.version
        if version.number not in self._snapshots:
            self._snapshots[version.number] = self._read(version.logs_number, version.request)
        session, snapshot = self._sessions[version.logs_number], self._snapshots[version.number]
        if snapshot.problems and not any(source.datasets for source in snapshot.sources):
            raise ValueError(f"the logs could not be read again for drawing: {snapshot.problems[0]}")
        with tempfile.TemporaryDirectory(prefix="tbdesk-") as folder, collecting_warnings() as warnings:
            path = Path(folder, f"plot{order.suffix}")
            plot_command(order.words).save(session, snapshot, version.request.workspace, str(path))
            return DrawnPicture(path.read_bytes(), warnings)

    def _read(self, logs_number: int, request: LoadRequest) -> Snapshot:
        if logs_number in self._sessions:
            self._sessions[logs_number].refresh()
        else:
            self._sessions[logs_number] = request.open()
        return self._sessions[logs_number].finish()

    def _forget_all_but(self, in_use: dict[int, int]) -> None:
        self._snapshots = {number: snapshot for number, snapshot in self._snapshots.items() if number in in_use}
        for number in self._sessions.keys() - in_use.values():
            self._sessions.pop(number).shut_down()


def serve() -> None:
    """Answers the pickled orders on standard input until it is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the notebook must not end an idle process.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    drawer = PictureDrawer()
    while True:
        try:
            order: DrawingOrder = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)  # Freeing gigabytes, or waiting for a thread stuck on a mount, would only delay the exit.
        os.environ.clear()
        os.environ.update(order.environment)
        pickle.dump(drawer.answer(order), answers)
        answers.flush()
