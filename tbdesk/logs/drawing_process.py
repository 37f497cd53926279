"""Has another process draw the pictures of `Logs.plot`.

Qt never starts in the caller's process. There it would take the fonts of the user's own Qt application, or keep one
from starting later, and a fault in it would end the notebook's kernel. One process serves all `Logs`.
"""

import atexit
import os
import pickle
import subprocess
import tempfile
import threading
import weakref
from contextlib import suppress

from tbdesk.logs.children import python_calling
from tbdesk.logs.drawing import DrawingOrder, DrawnPicture
from tbdesk.logs.keywords import KeywordParser
from tbdesk.logs.sources import LogsVersion

_MAX_QUOTED_CHARACTERS = 2000


class _DrawingProcess:
    def __init__(self) -> None:
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            python_calling("tbdesk.logs.drawing", "serve"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ},  # As for the commands.
        )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def ask(self, order: DrawingOrder) -> DrawnPicture | Exception:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(order, self._process.stdin)
            self._process.stdin.flush()
            answer: DrawnPicture | Exception = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._process.kill()
            status = self._process.wait()
            self._errors.seek(0)
            output = self._errors.read()[-_MAX_QUOTED_CHARACTERS:]
            raise RuntimeError(f"the process that draws ended with status {status}\n{output}".strip()) from None
        return answer

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError):  # An order may be half written.
            self._process.communicate()
        self._errors.close()


class _SharedProcess:
    """Starts the process when it is needed, and again after it has ended. Any thread may use this."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._process: _DrawingProcess | None = None
        self._versions: weakref.WeakSet[LogsVersion] = weakref.WeakSet()

    def ask(self, version: LogsVersion, words: list[str], suffix: str) -> DrawnPicture | Exception:
        with self._lock:
            self._versions.add(version)
            in_use = {one.number: one.logs_number for one in self._versions}
            if self._process is None or not self._process.is_running:
                self.stop()
                self._process = _DrawingProcess()
            try:
                return self._process.ask(DrawingOrder(version, words, suffix, in_use, dict(os.environ)))
            except BaseException:
                self.stop()  # After Ctrl+C, its late answer would be taken for that of the next order.
                raise

    def stop(self) -> None:
        if self._process:
            self._process.stop()
        self._process = None


_shared = _SharedProcess()
atexit.register(_shared.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.forget)  # A forked child must not use its parent's pipes.


def draw(version: LogsVersion, parser: KeywordParser, words: list[str], suffix: str) -> DrawnPicture:
    answer = _shared.ask(version, words, suffix)
    if isinstance(answer, ValueError):
        parser.error(str(answer))
    if isinstance(answer, Exception):
        raise answer
    return answer
