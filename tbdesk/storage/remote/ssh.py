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
from tbdesk.storage.remote import askpass
from tbdesk.storage.remote.interface import AccessRefused, ConnectionLost

# What sftp turns off too. ConnectTimeout is left alone: it would cut short the login to a jump host.
_OPTIONS = ("ForwardX11=no", "ForwardAgent=no", "ClearAllForwardings=yes", "PermitLocalCommand=no")
_OPTIONS_OF_A_SHELL = ("RemoteCommand=none", "RequestTTY=no")
# Only these are known to come before any attempt to log in. Whatever else went wrong is not tried again.
_NO_ANSWER = re.compile(
    "connect to host|Could not resolve hostname|exchange_identification|banner exchange|open failed: connect failed"
)
_DENIED = re.compile("denied|authentication|verification failed", re.IGNORECASE)
_HOST_KEY_CHANGED = "REMOTE HOST IDENTIFICATION HAS CHANGED"


def command(address: Address) -> list[str]:
    options = [f"-o{option}" for option in (*_OPTIONS, *_OPTIONS_OF_A_SHELL)]
    options += ["-l", address.user] * bool(address.user) + ["-p", address.port] * bool(address.port)
    return ["ssh", *options, "-s", "--", address.host, "sftp"]


class Ssh:
    process: asyncio.subprocess.Process

    def __init__(self, address: Address, command_line: list[str] | None = None) -> None:
        """`command_line` runs another program in place of ssh."""
        self._command_line = command_line or command(address)
        self._open = ExitStack()
        self.prompts = askpass.Prompts(address.host, self.kill)

    async def start(self) -> None:
        # Not a pipe, which a ControlPersist master would hold open.
        self._errors = self._open.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._open.callback(self.prompts.close)
        own = self.prompts.environment()
        self._has_own_group = bool(own) and sys.platform != "win32"  # Otherwise it needs the terminal to ask on.
        try:
            self.process = await asyncio.create_subprocess_exec(
                *self._command_line,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env=os.environ | own,
                limit=1 << 20,
                start_new_session=self._has_own_group,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) if own else 0,
            )
        except OSError as error:
            self._open.close()
            raise AccessRefused(f"ssh cannot be started ({error.strerror}); install OpenSSH's client") from None

    def kill(self) -> None:
        """Any thread may call this. With the group goes a jump host's ssh, which may be the one that is asking."""
        if self.process.returncode is None:
            with suppress(OSError):
                if sys.platform != "win32" and self._has_own_group:
                    os.killpg(self.process.pid, signal.SIGTERM)
                else:
                    os.kill(self.process.pid, signal.SIGTERM)

    async def stop(self) -> None:
        self.kill()
        with self._open:
            try:
                await self._drain()
            except asyncio.CancelledError:  # Pipes that outlive their loop print a traceback when they are collected.
                await self._drain()
                raise

    async def _drain(self) -> None:
        with suppress(TimeoutError, OSError):
            await asyncio.wait_for(self.process.communicate(b""), 2)

    async def why_no_login(self) -> ConnectionLost | AccessRefused:
        """Once its output has ended."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), 2)
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 8192))
        text = self._errors.read().decode(errors="replace")
        lines = [line.strip().removeprefix("ssh: ") for line in text.splitlines() if line.strip(" \r\t@#*=-")]
        lines = [line for line in lines if not re.search("UNKNOWN port|^Warning: Permanently|please try again", line)]
        said = " ".join(dict.fromkeys(lines[-2:]))[-400:] or "it ended without a word"
        if self.prompts.was_cancelled:
            return AccessRefused("the login was cancelled")
        if _HOST_KEY_CHANGED in text:
            return AccessRefused(
                "the host's key has changed, so someone may be listening in; ssh in a terminal says more"
            )
        if _NO_ANSWER.search(text) and not _DENIED.search(text) and not self.prompts.count:
            return ConnectionLost(f"ssh: {said}")
        return AccessRefused(f"ssh: {said}")
