"""The PATH for ssh. An app that the Finder starts lacks folders such as Homebrew's, which a ProxyCommand needs."""

import os
import shlex
import subprocess
import tempfile
from functools import cache
from pathlib import Path

FINDER_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"


def path_variable(timeout_seconds: float = 5.0) -> dict[str, str]:
    """Returns the PATH that a terminal would have, or nothing if this process has it already. This may be slow."""
    if os.environ.get("PATH") != FINDER_PATH:
        return {}
    try:
        return {"PATH": _path_of_shell(os.environ.get("SHELL", "/bin/zsh"), timeout_seconds) or FINDER_PATH}
    except (OSError, subprocess.TimeoutExpired):
        return {}


@cache
def _path_of_shell(shell: str, timeout_seconds: float) -> str:
    # The answer goes to a file, as the shell's start-up files may print, or start programs that keep a pipe open.
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "path")
        subprocess.run(
            [shell, "-l", "-i", "-c", f"/usr/bin/printenv PATH > {shlex.quote(str(answer))}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            timeout=timeout_seconds,
            check=False,
        )
        return os.fsdecode(answer.read_bytes()).strip()
