"""The system's own ssh, started for SFTP, so that all of the user's configuration applies."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress

from tbdesk.storage.locations import Address
from tbdesk.storage.remote import askpass, login_path
from tbdesk.storage.remote.interface import AccessRefused, ConnectionLost

# The sftp program turns these off too. ConnectTimeout is not set, as it would cut short the login to a jump host.
_OPTIONS = ("ForwardX11=no", "ForwardAgent=no", "ClearAllForwardings=yes", "PermitLocalCommand=no")
# If our connection were a master, the user's terminals could share it and end with it. The user's master is still used.
_NO_MASTER_OPTION = "ControlMaster=no"
# Windows' OpenSSH has no shared connections, and fails if the user's configuration has a path for them.
_SYSTEM_OPTIONS = ("ControlPath=none",) if sys.platform == "win32" else ()
_NO_SHELL_OPTIONS = ("RemoteCommand=none", "RequestTTY=no")
# Only these errors are known to come before any attempt to log in. No other failure is retried.
_NO_ANSWER = re.compile(
    "connect to host|Could not resolve hostname|exchange_identification|banner exchange|open failed: connect failed"
)
_DENIED = re.compile("denied|authentication|verification failed", re.IGNORECASE)
_HOST_KEY_CHANGED = "REMOTE HOST IDENTIFICATION HAS CHANGED"


def command(address: Address) -> list[str]:
    options = [f"-o{option}" for option in (*_OPTIONS, _NO_MASTER_OPTION, *_SYSTEM_OPTIONS, *_NO_SHELL_OPTIONS)]
    if address.user:
        options += ["-l", address.user]
    if address.port:
        options += ["-p", address.port]
    return ["ssh", *options, "-s", "--", address.host, "sftp"]


def _kill_with_children(pid: int) -> None:
    """For Windows, which has no groups. Parents go first, or ssh would try an empty password when askpass ends."""
    import psutil

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


class Ssh:
    """One ssh process, from its start to its end."""

    process: asyncio.subprocess.Process

    def __init__(self, address: Address, command_line: list[str] | None = None) -> None:
        """`command_line` runs another program in place of ssh."""
        self._command_line = command_line or command(address)
        self._resources = ExitStack()
        self.prompts = askpass.Prompts(address.host, self.kill)

    async def start(self) -> None:
        path_variable = await asyncio.to_thread(login_path.path_variable)
        # stderr goes to a file, since a jump host's ControlPersist master would hold a pipe open.
        self._stderr = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._resources.callback(self.prompts.close)
        askpass_variables = self.prompts.environment()
        # Without askpass, ssh must keep the terminal to ask its questions.
        self._has_own_group = bool(askpass_variables) and sys.platform != "win32"
        try:
            self.process = await asyncio.create_subprocess_exec(
                *self._command_line,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=os.environ | path_variable | askpass_variables,
                limit=1 << 20,
                start_new_session=self._has_own_group,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) if askpass_variables else 0,
            )
        except OSError as error:
            self._resources.close()
            raise AccessRefused(f"ssh cannot be started ({error.strerror}); install OpenSSH's client") from None

    def kill(self) -> None:
        """Any thread may call this. Killing the group also ends a jump host's ssh, which may be the one prompting."""
        if self.process.returncode is None:
            with suppress(OSError):
                if sys.platform != "win32" and self._has_own_group:
                    os.killpg(self.process.pid, signal.SIGTERM)
                elif sys.platform == "win32":
                    _kill_with_children(self.process.pid)
                else:
                    os.kill(self.process.pid, signal.SIGTERM)

    async def stop(self) -> None:
        self.kill()
        with self._resources:
            try:
                await self._drain()
            except asyncio.CancelledError:  # Pipes that outlive their loop print a traceback when they are collected.
                await self._drain()
                raise

    async def _drain(self) -> None:
        with suppress(TimeoutError, OSError):
            await asyncio.wait_for(self.process.communicate(b""), 2)

    async def login_error(self) -> ConnectionLost | AccessRefused:
        """Returns why the login failed. Call this after ssh's output has ended."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), 2)
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - 8192))
        text = self._stderr.read().decode(errors="replace")
        lines = [line.strip().removeprefix("ssh: ") for line in text.splitlines() if line.strip(" \r\t@#*=-")]
        lines = [line for line in lines if not re.search("UNKNOWN port|^Warning: Permanently|please try again", line)]
        message = " ".join(dict.fromkeys(lines[-2:]))[-400:] or "exited without an error message"
        if self.prompts.was_cancelled:
            return AccessRefused("the login was cancelled")
        if _HOST_KEY_CHANGED in text:
            return AccessRefused(
                "the host's key has changed, so the connection may be intercepted; run ssh in a terminal for details"
            )
        if _NO_ANSWER.search(text) and not _DENIED.search(text) and not self.prompts.count:
            return ConnectionLost(f"ssh: {message}")
        return AccessRefused(f"ssh: {message}")
