"""Hands paths from a new process to a window that is already open. It needs no Qt, so the new process ends quickly.

Each window listens on a local socket or pipe, and leaves the address and a key in a file that only its user can read.
"""

import hashlib
import json
import os
import platform
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tbdesk.loading.threads import call_with_timeout
from tbdesk.storage.places import windows_folder

ACTIVATION_TOKEN = "XDG_ACTIVATION_TOKEN"
"""On Wayland, a window may come to the front only with the token that the file manager puts in this variable."""
_TIMEOUT_SECONDS = 2.0
_POLL_SECONDS = 0.05
_MAX_MESSAGE_BYTES = 1 << 22
_SEEN, _SETTLED, _DECLINED = b"seen", b"settled", b"declined"
_ANY_PROCESS = -1


class PathOffer(NamedTuple):
    paths: list[str]
    activation_token: str
    seen: threading.Event
    """The GUI thread sets this, which shows that the window is not hung."""
    is_settled: Future[bool]
    """False asks the new process to open a window of its own. The future is cancelled if that process stops waiting."""


def _desktop_name() -> str:
    """Several machines may share a home folder, and a user may have several displays."""
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "SESSIONNAME")
    desktop = [platform.node(), *(os.environ.get(name, "") for name in variables)]
    return hashlib.sha256(json.dumps(desktop).encode()).hexdigest()[:16]


def hand_over(paths: list[str], timeout_seconds: float = _TIMEOUT_SECONDS) -> bool:
    """Offers absolute paths to the window that was used last. Returns False if the caller is to open its own window."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)
    try:
        window = call_with_timeout(timeout_seconds, _connect)
        if window is None:
            return False
        with window:
            message = json.dumps([paths, os.environ.get(ACTIVATION_TOKEN, "")]).encode()
            call_with_timeout(timeout_seconds, partial(window.send_bytes, message))
            if not window.poll(timeout_seconds) or window.recv_bytes() != _SEEN:
                return False
            return bool(window.recv_bytes() == _SETTLED)  # The user may take any time to answer.
    except (OSError, EOFError):
        return False


def _connect() -> Any:
    """Returns a connection, or None if no window is open. Removes the files of windows that have crashed."""
    for file in sorted(Path(windows_folder()).glob(f"{_desktop_name()}-*"), key=os.path.getmtime, reverse=True):
        from multiprocessing import AuthenticationError
        from multiprocessing.connection import Client

        try:
            key, address = map(bytes.fromhex, file.read_text("ascii").split())
            return Client(os.fsdecode(address), authkey=key)
        except (ConnectionRefusedError, FileNotFoundError, ValueError, AuthenticationError):
            file.unlink(missing_ok=True)
    return None


class OfferListener:
    """Receives the offers for one window. Its methods touch files, so the GUI thread must not call them."""

    def __init__(self, receive: Callable[[PathOffer], object]) -> None:
        """`receive` is called on another thread."""
        self._receive = receive
        self._key = os.urandom(32)
        self._listener: Any = None
        self._file = Path()
        self._is_closed = False

    def start(self) -> None:
        from multiprocessing.connection import Listener

        folder, name = Path(windows_folder()), f"{_desktop_name()}-{os.urandom(8).hex()}"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self._file = folder / name
        # An abstract socket leaves nothing behind. The key keeps other users out.
        self._listener = Listener(f"\0tbdesk-{name}" if sys.platform == "linux" else None, backlog=16)
        threading.Thread(target=self._accept_callers, name="tbdesk-offers", daemon=True).start()
        with open(self._file, "x", encoding="ascii", opener=partial(os.open, mode=0o600)) as file:
            file.write(f"{self._key.hex()} {os.fsencode(self._listener.address).hex()}")

    def mark_as_used(self) -> None:
        if self._listener:
            os.utime(self._file)

    def close(self) -> None:
        self._is_closed = True
        if self._listener:
            from multiprocessing.connection import Client

            with suppress(OSError):
                Client(self._listener.address).close()  # Only a connection wakes the listening thread.
            self._file.unlink(missing_ok=True)

    def _accept_callers(self) -> None:
        with suppress(OSError), self._listener:
            while not self._is_closed:
                caller = self._listener.accept()
                threading.Thread(target=self._serve, args=(caller,), name="tbdesk-offer", daemon=True).start()

    def _serve(self, caller: Any) -> None:
        from multiprocessing import AuthenticationError
        from multiprocessing.connection import answer_challenge, deliver_challenge

        with suppress(OSError, EOFError, AuthenticationError), caller:
            deliver_challenge(caller, self._key)
            answer_challenge(caller, self._key)
            paths, token = json.loads(caller.recv_bytes(_MAX_MESSAGE_BYTES))
            offer = PathOffer(paths, token, threading.Event(), Future())
            try:
                self._receive(offer)
                self._wait_for(offer.seen.is_set, caller)
                caller.send_bytes(_SEEN)
                self._wait_for(offer.is_settled.done, caller)
                caller.send_bytes(_SETTLED if offer.is_settled.result() else _DECLINED)
            finally:
                offer.is_settled.cancel()

    def _wait_for(self, condition: Callable[[], bool], caller: Any) -> None:
        """The caller sends nothing more, so there is something to read only when it has gone."""
        while not condition():
            if self._is_closed or caller.poll(_POLL_SECONDS):
                raise EOFError
