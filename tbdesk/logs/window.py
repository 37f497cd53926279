"""`tbdesk.show`"""

import os
import subprocess
import threading

from tbdesk.console.qt import WINDOW_SYSTEM_STARTED, has_display
from tbdesk.logs.children import python_calling
from tbdesk.storage.locations import absolute

_HINT = "tbdesk.load(path).plot() shows charts without a display."
_MAX_SECONDS_TO_START = 60


def show(path: str | os.PathLike[str], /, *more: str | os.PathLike[str]) -> None:
    """Opens the window on these logs or this workspace, and returns while it is open.

    Raises RuntimeError if this machine has no display, as when a notebook runs on a server.
    """
    paths = [absolute(os.fspath(one)) for one in (path, *more)]
    if not has_display():
        raise RuntimeError(f"there is no display to open a window on, on the machine that runs this code. {_HINT}")
    process = subprocess.Popen(
        python_calling("tbdesk.cli.window", "run_for_python", *paths),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,  # Interrupting or restarting the notebook's kernel must not close the window.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # The same for Windows: it leaves our console.
    )
    assert process.stdout
    timer = threading.Timer(_MAX_SECONDS_TO_START, process.kill)
    timer.start()
    output = ""
    try:
        with process.stdout:
            # The pipe need not end when Qt has started: on Windows, the launcher of a virtual environment holds it too.
            while WINDOW_SYSTEM_STARTED not in output and (line := process.stdout.readline()):
                output += line
    finally:
        timer.cancel()
    if WINDOW_SYSTEM_STARTED not in output:
        process.wait()
        cause = output.strip().removeprefix("tbdesk: ") or "the display did not answer."
        raise RuntimeError(f"{cause}\n{_HINT}")
    threading.Thread(target=process.wait, daemon=True).start()  # Collects the exit status when the window closes.
