"""Runs the command of `--exec` for each alert. Text from logs reaches it only through environment variables."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from tbdesk.features.alerts.model import Alert
from tbdesk.model.problem import reason
from tbdesk.model.text import printable

_TIME_LIMIT = 60.0
_MAX_TEXT = 4000  # The system refuses to start a program with a very long variable.
_MAX_OUTPUT = 1 << 16
_ENCODING = "oem" if sys.platform == "win32" else "utf-8"  # cmd and its commands write in the console's code page.


class AlertHook:
    """The commands run one after another on another thread, so a slow one does not delay the alerts."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._thread = ThreadPoolExecutor(1, "tbdesk-exec")
        self._started: list[Future[list[str]]] = []

    def start(self, alert: Alert) -> None:
        self._started.append(self._thread.submit(self._run, alert))

    def messages(self, wait: bool = False) -> Iterator[str]:
        """Yields the output and the failures of the commands that have ended."""
        while self._started and (wait or self._started[0].done()):
            yield from self._started.pop(0).result()

    def _run(self, alert: Alert) -> list[str]:
        try:
            # With a pipe, this would also wait for what the command has started in the background.
            with tempfile.TemporaryFile() as output:
                status = subprocess.call(
                    self._command,
                    shell=True,
                    env=os.environ | variables_of(alert),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=_TIME_LIMIT,
                )
                output.seek(0)
                lines = output.read(_MAX_OUTPUT).decode(_ENCODING, "replace").splitlines()
        except subprocess.TimeoutExpired:
            return [f"--exec: the command was stopped after {_TIME_LIMIT:.0f} s"]
        except (OSError, ValueError) as error:
            return [f"--exec: the command could not be started: {reason(error)}"]
        if status:
            lines.append(f"the command ended with status {status}")
        return [f"--exec: {line}" for line in lines]


def variables_of(alert: Alert) -> dict[str, str]:
    fields = {name: value[:_MAX_TEXT] if isinstance(value, str) else value for name, value in alert.as_json().items()}
    names = "kind", "run", "tag", "step", "value", "condition", "message"
    texts = {name: "" if fields[name] is None else printable(str(fields[name])) for name in names}
    return {f"TBDESK_ALERT_{name.upper()}": text for name, text in texts.items()} | {"TBDESK_ALERT": json.dumps(fields)}
