"""One connection to a host or bucket, and the rules for reconnecting."""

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
from tbdesk.storage.remote.interface import AccessRefused, Backend, ConnectionLost, ConnectionTiming, StoreUnavailable

T = TypeVar("T")

_MAX_AWAITED_RETRIES = 3
"""After more failures in a row, requests stop waiting for the next attempt, and the source gets a problem."""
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
    """Any thread may use a connection. Each runs on its own thread, as the libraries sometimes block."""

    def __init__(self, address: Address, timing: ConnectionTiming | None = None) -> None:
        self._address = address
        self._timing = timing or ConnectionTiming()
        self._backend: Backend | None = None
        self._connect_lock = asyncio.Lock()
        self._failures = 0
        self._retry_at = 0.0
        self._has_answered = False
        self._last_error = ""
        self._is_refused = False
        self._pending: set[Future[Any]] = set()
        self._running: set[asyncio.Future[Any]] = set()
        """The requests that are using the backend. Only the connection's thread may use this."""
        self._lock = threading.Lock()
        self._is_closed = False
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda loop, context: None)  # Whoever waits for a request gets its error.
        threading.Thread(target=self._serve, name="tbdesk-remote", daemon=True).start()

    def call(self, request: Callable[[Any], Awaitable[T]]) -> T:
        """Calls `request` with the backend, perhaps more than once, and waits for the result. Raises OSError."""
        with self._lock:
            if self._is_closed:
                raise Interrupted("the source was closed")
            future = asyncio.run_coroutine_threadsafe(self._attempt(request), self._loop)
            self._pending.add(future)
        try:
            return future.result()
        except CancelledError:
            raise Interrupted("loading was paused") from None
        finally:
            self._pending.discard(future)

    def interrupt(self) -> None:
        for future in tuple(self._pending):
            future.cancel()

    def reset(self) -> None:
        self._failures = 0
        self._retry_at = 0.0
        self._is_refused = False

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self.interrupt()
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _serve(self) -> None:
        async def shut_down() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                if not task.cancelling():  # A second cancel would interrupt the task's clean-up.
                    task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await self._disconnect()

        self._loop.run_forever()
        self._loop.run_until_complete(shut_down())
        self._loop.close()

    async def _attempt(self, request: Callable[[Any], Awaitable[T]]) -> T:
        for _ in range(_MAX_AWAITED_RETRIES + 1):
            if (backend := await self._connected_backend()) is None:
                continue
            try:
                result = await self._until_disconnected(request(backend))
            except (ConnectionLost, AccessRefused) as error:
                if backend is self._backend:
                    self._record_failure(error)
                    await self._disconnect()
            except OSError as error:
                if backend is self._backend:  # Otherwise the request failed only because the connection was dropped.
                    self._failures = 0
                    raise type(error)(without_secrets(error.strerror or str(error))) from None
            else:
                self._failures = 0
                self._has_answered = True
                return result
        raise Unreachable(self._last_error)

    async def _until_disconnected(self, request: Awaitable[T]) -> T:
        running = asyncio.ensure_future(request)
        self._running.add(running)
        try:
            return await running
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise ConnectionLost("the connection was lost") from None
        finally:
            self._running.discard(running)

    async def _connected_backend(self) -> Backend | None:
        async with self._connect_lock:
            if self._backend is None:
                delay = self._retry_at - time.monotonic()
                is_worth_waiting = self._has_answered and self._failures <= _MAX_AWAITED_RETRIES
                if self._is_refused or (delay > 0 and not is_worth_waiting):
                    raise Unreachable(self._last_error)
                await asyncio.sleep(delay)
                try:
                    self._backend = await _connect(self._address, self._timing)
                except (ConnectionLost, AccessRefused) as error:
                    self._record_failure(error)
            return self._backend

    def _record_failure(self, error: ConnectionLost | AccessRefused) -> None:
        self._last_error = without_secrets(str(error))
        self._is_refused = isinstance(error, AccessRefused)
        if isinstance(error, StoreUnavailable):
            self._has_answered = True
        delay = self._timing.first_delay * 2 ** min(self._failures, 20)
        self._retry_at = time.monotonic() + min(delay, self._timing.max_delay)
        self._failures += 1

    async def _disconnect(self) -> None:
        backend, self._backend = self._backend, None
        # When aiohttp closes a session, a request that is reading an answer gets neither an error nor a timeout.
        for running in self._running:
            running.cancel()
        if backend:
            with suppress(Exception):
                await backend.close()
