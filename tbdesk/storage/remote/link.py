"""One connection to a host or bucket, and the rules for making it again."""

import asyncio
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, TypeVar

from tbdesk.storage.errors import Interrupted, Unreachable
from tbdesk.storage.locations import Address, without_secrets
from tbdesk.storage.remote.interface import AccessRefused, Backend, ConnectionLost, ConnectionTiming

T = TypeVar("T")

FIRST_DELAY, _LONGEST_DELAY = 0.5, 60.0
_WAITED_OUT = 3
"""After so many failures in a row, requests no longer wait for the next attempt, and the source is listed."""
_EXTRAS = {"ssh": "ssh", "s3": "s3", "gs": "gcs"}


async def _connect(address: Address, timing: ConnectionTiming) -> Backend:
    try:
        if address.scheme == "ssh":
            from tbdesk.storage.remote.sftp import connect
        elif address.scheme == "s3":
            from tbdesk.storage.remote.s3 import connect
        else:
            from tbdesk.storage.remote.gcs import connect
    except ImportError as error:
        is_app = getattr(sys, "frozen", False)
        command = f'{"python3" if is_app else sys.executable} -m pip install ".[{_EXTRAS[address.scheme]}]"'
        where = ", which the packaged app leaves out; in tbdesk's source folder" if is_app else "; in tbdesk's folder"
        raise AccessRefused(f"{address.scheme}:// needs {error.name}{where}, run: {command}") from None
    return await connect(address, timing)


class Connection:
    """Any thread may call it. Each has a thread of its own, as the libraries block now and then."""

    def __init__(self, address: Address, timing: ConnectionTiming | None = None) -> None:
        self._address = address
        self._timing = timing = timing or ConnectionTiming()
        self._first_delay = FIRST_DELAY if timing.first_delay is None else timing.first_delay
        self._max_delay = _LONGEST_DELAY if timing.max_delay is None else timing.max_delay
        self._backend: Backend | None = None
        self._connecting = asyncio.Lock()
        self._failures, self._retry_at, self._has_worked = 0, 0.0, False
        self._trouble, self._is_refused = "", False
        self._pending: set[Future[Any]] = set()
        self._guard, self._is_closed = threading.Lock(), False
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda loop, context: None)  # Whoever waits for a request gets its error.
        threading.Thread(target=self._serve, name="tbdesk-remote", daemon=True).start()

    def call(self, request: Callable[[Any], Awaitable[T]]) -> T:
        """`request` gets the backend, and may be made more than once. Raises OSError."""
        with self._guard:
            if self._is_closed:
                raise Interrupted("it was closed")
            self._pending.add(future := asyncio.run_coroutine_threadsafe(self._attempt(request), self._loop))
        try:
            return future.result()
        except CancelledError:
            raise Interrupted("it was paused") from None
        finally:
            self._pending.discard(future)

    def interrupt(self) -> None:
        for future in tuple(self._pending):
            future.cancel()

    def reset(self) -> None:
        self._failures, self._retry_at, self._is_refused = 0, 0.0, False

    def close(self) -> None:
        with self._guard:
            self._is_closed = True
            self.interrupt()
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _serve(self) -> None:
        async def end() -> None:
            for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
                if not task.cancelling():  # Or its clearing up would be cancelled too.
                    task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await self._disconnect()

        self._loop.run_forever()
        self._loop.run_until_complete(end())
        self._loop.close()

    async def _attempt(self, request: Callable[[Any], Awaitable[T]]) -> T:
        for _ in range(_WAITED_OUT + 1):
            if (backend := await self._connected()) is None:
                continue
            try:
                result = await request(backend)
            except (ConnectionLost, AccessRefused) as error:
                if backend is self._backend:
                    self._note(error)
                    await self._disconnect()
            except OSError as error:
                if backend is self._backend:  # Or else it only broke because the connection was given up.
                    self._failures = 0
                    raise type(error)(without_secrets(error.strerror or str(error))) from None
            else:
                self._failures, self._has_worked = 0, True
                return result
        raise Unreachable(self._trouble)

    async def _connected(self) -> Backend | None:
        async with self._connecting:
            if self._backend is None:
                delay = self._retry_at - time.monotonic()
                if self._is_refused or (delay > 0 and (self._failures > _WAITED_OUT or not self._has_worked)):
                    raise Unreachable(self._trouble)
                await asyncio.sleep(delay)
                try:
                    self._backend = await _connect(self._address, self._timing)
                except (ConnectionLost, AccessRefused) as error:
                    self._note(error)
            return self._backend

    def _note(self, error: ConnectionLost | AccessRefused) -> None:
        self._trouble, self._is_refused = without_secrets(str(error)), isinstance(error, AccessRefused)
        self._retry_at = time.monotonic() + min(self._first_delay * 2 ** min(self._failures, 20), self._max_delay)
        self._failures += 1

    async def _disconnect(self) -> None:
        backend, self._backend = self._backend, None
        if backend:
            with suppress(Exception):
                await backend.close()
