"""What a kind of remote storage must provide. All of it runs on the event loop of its `Connection`."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, NamedTuple, Protocol, TypeVar

from tbdesk.storage.listing import ListingEntry

T = TypeVar("T")


class ConnectionLost(Exception):
    """The connection failed in a way that may be temporary."""


class StoreUnavailable(ConnectionLost):
    """The store answered that it cannot serve the request now."""


class AccessRefused(Exception):
    """Trying again would be useless, or could lock an account."""


class ConnectionTiming(NamedTuple):
    """The delays and time limits of a connection, in seconds."""

    first_delay: float = 0.5
    """The wait before the first retry. Each further failure doubles it, up to `max_delay`."""
    max_delay: float = 60.0
    silence_timeout: float = 30.0
    """How long a request may wait for data before the connection counts as lost."""
    login_timeout: float = 180.0
    """How long ssh may take to log in. The time starts again after each prompt."""
    clock: Callable[[], float] = time.monotonic
    """The clock by which idle folders are checked."""


class Backend(Protocol):
    """Paths start with a slash, or are empty for the root. An OSError concerns only one file."""

    async def entry(self, path: str) -> ListingEntry: ...

    async def entries(self, folder: str) -> dict[str, ListingEntry]: ...

    async def read(self, key: str, start: int, end: int) -> bytes:
        """Returns fewer bytes only if the file ends."""

    async def close(self) -> None: ...


async def all_of(requests: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Runs the requests concurrently. Unlike `gather`, this cancels the others if one fails."""
    tasks = [asyncio.ensure_future(request) for request in requests]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
