"""SFTP over the pipes of ssh. AsyncSSH handles the protocol, since it can run many requests at once on one login."""

import asyncio
import errno
import stat
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from asyncssh import sftp

from tbdesk.storage.listing import ListingEntry, Status
from tbdesk.storage.locations import Address
from tbdesk.storage.remote.interface import AccessRefused, Backend, ConnectionLost, ConnectionTiming, all_of
from tbdesk.storage.remote.ssh import Ssh

_MAX_OPEN_HANDLES = 128
_SFTP_VERSION = 3
_BROKEN_LINK = ListingEntry(Status(0, 0, 0, is_folder=False, is_file=False), is_link=True)


async def connect(address: Address, timing: ConnectionTiming) -> Backend:
    login_timeout = timing.login_timeout
    ssh = Ssh(address)
    await ssh.start()
    pipes = _Pipes(ssh)
    stand_in: Any = pipes
    loop = asyncio.get_running_loop()
    login = loop.create_task(
        sftp.start_sftp_client(stand_in, loop, "replace", stand_in, stand_in, None, "strict", _SFTP_VERSION)
    )
    try:
        while True:
            done, _ = await asyncio.wait([login], timeout=login_timeout)
            if done:
                break
            if time.monotonic() - ssh.prompts.last_open_at > login_timeout:
                raise AccessRefused(f"ssh did not log in within {login_timeout / 60:.0f} minutes")
        try:
            return _Sftp(login.result(), pipes, timing.silence_timeout)
        except sftp.SFTPBadMessage:
            raise AccessRefused(
                "the host does not answer in SFTP; perhaps a start-up script there prints text"
            ) from None
        except (sftp.SFTPError, OSError):
            raise await ssh.login_error() from None
    except BaseException:
        login.cancel()
        await ssh.stop()
        raise


class _NullLogger:
    def __getattr__(self, name: str) -> Any:
        return self._ignore

    def _ignore(self, *arguments: object, **options: object) -> Self:
        return self


class _Pipes:
    """Stands in for the connection, reader, writer and channel that AsyncSSH expects to have made itself."""

    logger = _NullLogger()

    def __init__(self, ssh: Ssh) -> None:
        assert ssh.process.stdin and ssh.process.stdout
        self.ssh = ssh
        self.channel = self
        self.last_data_at = 0.0
        self._output = ssh.process.stdout
        self.write, self.close = ssh.process.stdin.write, ssh.process.stdin.close
        self._tasks: set[asyncio.Task[None]] = set()

    def is_closing(self) -> bool:
        return False  # If this were true, AsyncSSH would drop the request and wait for ever.

    def get_extra_info(self, name: str, default: object) -> object:
        return default

    def create_task(self, work: Coroutine[Any, Any, None], logger: object = None) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def readexactly(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (piece := await self._output.read(count - len(data))):
                raise asyncio.IncompleteReadError(b"", count)
            data += piece
            self.last_data_at = time.monotonic()
        return data


class _Sftp:
    def __init__(self, client: sftp.SFTPClient, pipes: _Pipes, silence_timeout: float) -> None:
        self._client, self._pipes = client, pipes
        self._handles = asyncio.Semaphore(_MAX_OPEN_HANDLES)
        self._pending_requests = 0
        self._watchdog = asyncio.create_task(self._end_if_silent(silence_timeout))

    async def entry(self, path: str) -> ListingEntry:
        """Returns the entry as a link to its real path."""
        encoded = _encoded(path)
        with self._request():
            replies: list[Any] = await all_of([self._client.stat(encoded), self._client.realpath(encoded)])
        attributes, real_path = replies
        return ListingEntry(_status(attributes), _decoded(real_path).rstrip("/"), is_link=True)

    async def status(self, path: str) -> Status:
        with self._request():
            return _status(await self._client.stat(_encoded(path)))

    async def entries(self, folder: str) -> dict[str, ListingEntry]:
        async def resolve_link(name: str) -> None:
            async with self._handles:
                with suppress(OSError):
                    entries[name] = await self.entry(f"{folder}/{name}")

        async with self._handles:
            with self._request():
                listed = {_decoded(item.filename): item.attrs for item in await self._client.readdir(_encoded(folder))}
        entries: dict[str, ListingEntry] = {}
        for name, attributes in listed.items():
            if name in ("", ".", "..") or "/" in name:
                continue
            if stat.S_ISLNK(attributes.permissions or 0):
                entries[name] = _BROKEN_LINK  # Until the link is resolved.
            else:
                entries[name] = ListingEntry(_status(attributes), f"{folder}/{name}")
        await all_of(resolve_link(name) for name, entry in tuple(entries.items()) if entry.is_link)
        return entries

    async def read(self, key: str, start: int, end: int) -> bytes:
        async with self._handles:
            with self._request():
                file = await self._client.open(_encoded(key), "rb")
                try:
                    data: bytes = await file.read(end - start, start)
                finally:
                    self._pipes.create_task(file.close())  # Closing is not worth waiting a round trip.
        return data

    async def close(self) -> None:
        self._watchdog.cancel()
        await self._pipes.ssh.stop()

    @contextmanager
    def _request(self) -> Iterator[None]:
        """Counts a request for the watchdog, and translates its errors."""
        if not self._pending_requests:
            self._pipes.last_data_at = time.monotonic()
        self._pending_requests += 1
        try:
            yield
        except (sftp.SFTPConnectionLost, sftp.SFTPNoConnection, sftp.SFTPBadMessage, OSError):
            raise ConnectionLost("the connection was lost") from None
        except sftp.SFTPError as error:
            number = {sftp.SFTPNoSuchFile: errno.ENOENT, sftp.SFTPPermissionDenied: errno.EACCES}.get(type(error))
            raise OSError(number or errno.EIO, error.reason) from None
        finally:
            self._pending_requests -= 1

    async def _end_if_silent(self, timeout: float) -> None:
        """Kills ssh if a request gets no data for `timeout` seconds.

        After a laptop sleeps, TCP may take minutes to notice a dead connection. Keep-alives would be traffic while
        the source is paused.
        """
        while not self._pending_requests or time.monotonic() - self._pipes.last_data_at < timeout:
            await asyncio.sleep(timeout / 10)
        self._pipes.ssh.kill()


def _encoded(path: str) -> bytes:
    if path == "/~" or path.startswith("/~/"):
        path = "." + path.removeprefix("/~")  # SFTP starts in the home folder.
    return (path or "/").encode(errors="surrogateescape")


def _decoded(name: bytes | str) -> str:
    return name if isinstance(name, str) else name.decode(errors="surrogateescape")


def _status(attributes: sftp.SFTPAttrs) -> Status:
    mode = attributes.permissions or 0
    return Status(attributes.size or 0, (attributes.mtime or 0) * 10**9, 0, stat.S_ISDIR(mode), stat.S_ISREG(mode))
