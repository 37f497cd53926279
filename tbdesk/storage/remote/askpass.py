"""Carries the prompts of ssh to the window. ssh starts tbdesk as its askpass program, which calls back here.

An answer passes through memory and pipes only.
"""

import os
import re
import shutil
import signal
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from enum import Enum
from typing import Any, NamedTuple

VARIABLE = "TBDESK_ASKPASS"


class PromptKind(Enum):
    SECRET = 1
    CONSENT = 2
    NOTICE = 3
    """A message that needs no answer, such as a request to touch a security key."""


class Prompt(NamedTuple):
    host: str
    text: str
    kind: PromptKind
    answer: Future[str | None]
    """A result of None ends the login. The future is cancelled if ssh stops waiting."""


show: Callable[[Prompt], object] | None = None
"""Shows a prompt. The window sets this, and other threads call it. If it is None, ssh asks on the terminal."""


@contextmanager
def showing_prompts(callback: Callable[[Prompt], object]) -> Iterator[None]:
    """Sends the prompts of all logins to `callback` until the block ends."""
    global show
    previous = show
    show = callback
    try:
        yield
    finally:
        show = previous


class Prompts:
    """Receives and answers the prompts of one login."""

    def __init__(self, host: str, end_login: Callable[[], None]) -> None:
        self._host = host
        self._end_login = end_login
        self.count = 0
        """The number of prompts so far, apart from those that ask for consent."""
        self.was_cancelled = False
        self.last_open_at = 0.0
        self._listener: Any = None
        self._key = os.urandom(32)
        self._is_closed = False

    def environment(self) -> dict[str, str]:
        """Starts listening, and returns the variables that make ssh send its prompts here."""
        program = _tbdesk_executable() if show else None
        if not program:
            return {}
        from multiprocessing.connection import Listener

        # An abstract socket leaves nothing behind. The key keeps other users out.
        self._listener = Listener(f"\0tbdesk-{os.urandom(12).hex()}" if sys.platform == "linux" else None)
        threading.Thread(target=self._serve, name="tbdesk-askpass", daemon=True).start()
        key_and_address = f"{self._key.hex()} {os.fsencode(self._listener.address).hex()}"
        display = os.environ.get("DISPLAY") or "none"  # Before OpenSSH 8.4, askpass needed one.
        return {"SSH_ASKPASS": program, "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": display, VARIABLE: key_and_address}

    def close(self) -> None:
        self._is_closed = True
        if self._listener:
            from multiprocessing.connection import Client

            with suppress(OSError):
                Client(self._listener.address).close()  # Only a connection wakes the listening thread.

    def _serve(self) -> None:
        from multiprocessing import AuthenticationError
        from multiprocessing.connection import answer_challenge, deliver_challenge

        with self._listener:
            while not self._is_closed:
                with suppress(OSError, EOFError, AuthenticationError), self._listener.accept() as caller:
                    deliver_challenge(caller, self._key)
                    answer_challenge(caller, self._key)
                    self._ask(caller, *caller.recv_bytes(1 << 16).decode(errors="replace").split(" ", 1))

    def _ask(self, caller: Any, hint: str, text: str) -> None:
        needs_consent = hint == "confirm" or re.search(r"\(yes/no.*\)[?:] *$", text)
        if hint == "none":
            kind = PromptKind.NOTICE
        elif needs_consent:
            kind = PromptKind.CONSENT
        else:
            kind = PromptKind.SECRET
        prompt = Prompt(self._host, text.strip(), kind, Future())
        if kind is not PromptKind.CONSENT:
            self.count += 1
        if show:
            show(prompt)
        try:
            while not prompt.answer.done() and not self._is_closed and not caller.poll(0.05):
                self.last_open_at = time.monotonic()
        finally:
            is_withdrawn = prompt.answer.cancel()
        if is_withdrawn:
            return
        if (answer := prompt.answer.result()) is None:
            self.was_cancelled = True
            # If askpass only failed, ssh would try an empty password, which would count as a failed login.
            self._end_login()
            caller.poll(2)
        else:
            caller.send_bytes(answer.encode(errors="replace"))


def _tbdesk_executable() -> str | None:
    if getattr(sys, "frozen", False):
        return shutil.which("tbdesk-console", path=os.path.dirname(sys.executable)) or sys.executable
    return shutil.which("tbdesk", path=sysconfig.get_path("scripts")) or shutil.which("tbdesk")


def relay(text: str) -> int:
    """Acts as ssh's askpass program, and returns the exit status."""
    from multiprocessing import AuthenticationError
    from multiprocessing.connection import Client

    try:
        key, address = map(bytes.fromhex, os.environ[VARIABLE].split())
        with Client(address.decode(), authkey=key) as window:
            window.send_bytes(f"{os.environ.get('SSH_ASKPASS_PROMPT', '')} {text}".encode(errors="replace"))
            os.write(1, window.recv_bytes() + b"\n")
    except (OSError, EOFError, ValueError, AuthenticationError):
        if sys.platform != "win32" and os.getpgrp() == os.getsid(0) != os.getpid():
            os.killpg(0, signal.SIGTERM)  # The window has gone, and ssh must not try an empty password.
        return 1
    return 0
