"""Carries the prompts of ssh to the window. ssh starts tbdesk as its askpass program, which calls back here.

An answer passes through memory and pipes only.
"""

import os
import re
import shutil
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
    """Such as a request to touch a security key."""


class Prompt(NamedTuple):
    host: str
    text: str
    kind: PromptKind
    answer: Future[str | None]
    """None ends the login. It is cancelled if ssh stops waiting."""


show: Callable[[Prompt], object] | None = None
"""Set by the window; called on other threads. Without it, ssh asks on the terminal."""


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
    """Those of one login."""

    def __init__(self, host: str, end_login: Callable[[], None]) -> None:
        self._host, self._end_login = host, end_login
        self.count, self.was_cancelled, self.last_open_at = 0, False, 0.0
        self._listener: Any = None
        self._key, self._is_closed = os.urandom(32), False

    def environment(self) -> dict[str, str]:
        if not (show and (program := _own_program())):
            return {}
        from multiprocessing.connection import Listener

        # An abstract socket leaves nothing behind. The key keeps other users out.
        self._listener = Listener(f"\0tbdesk-{os.urandom(12).hex()}" if sys.platform == "linux" else None)
        threading.Thread(target=self._serve, name="tbdesk-askpass", daemon=True).start()
        place = f"{self._key.hex()} {os.fsencode(self._listener.address).hex()}"
        display = os.environ.get("DISPLAY") or "none"  # Before OpenSSH 8.4, askpass needed one.
        return {"SSH_ASKPASS": program, "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": display, VARIABLE: place}

    def close(self) -> None:
        self._is_closed = True
        if self._listener:
            from multiprocessing.connection import Client

            with suppress(OSError):
                Client(self._listener.address).close()  # Only a caller wakes it.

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
        wants_consent = hint == "confirm" or re.search(r"\(yes/no.*\)[?:] *$", text)
        kind = PromptKind.NOTICE if hint == "none" else PromptKind.CONSENT if wants_consent else PromptKind.SECRET
        prompt = Prompt(self._host, text.strip(), kind, Future())
        self.count += kind is not PromptKind.CONSENT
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
            self._end_login()  # If askpass merely failed, ssh would try an empty password, and count as a failed login.
            caller.poll(2)
        else:
            caller.send_bytes(answer.encode(errors="replace"))


def _own_program() -> str | None:
    if getattr(sys, "frozen", False):
        return shutil.which("tbdesk-console", path=os.path.dirname(sys.executable)) or sys.executable
    return shutil.which("tbdesk", path=sysconfig.get_path("scripts")) or shutil.which("tbdesk")


def relay(text: str) -> int:
    """The askpass program. Returns its exit status."""
    from multiprocessing import AuthenticationError
    from multiprocessing.connection import Client

    try:
        key, address = map(bytes.fromhex, os.environ[VARIABLE].split())
        with Client(address.decode(), authkey=key) as window:
            window.send_bytes(f"{os.environ.get('SSH_ASKPASS_PROMPT', '')} {text}".encode(errors="replace"))
            os.write(1, window.recv_bytes() + b"\n")
    except (OSError, EOFError, ValueError, AuthenticationError):
        if sys.platform != "win32" and os.getpgrp() == os.getsid(0) != os.getpid():
            os.killpg(0, 15)  # The window has gone, and ssh must not go on with an empty password.
        return 1
    return 0
