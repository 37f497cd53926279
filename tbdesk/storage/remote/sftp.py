"""SFTP over the pipes of ssh. AsyncSSH speaks it, since it can have many requests under way on one login."""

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

SILENCE_SECONDS, _LOGIN_SECONDS = 30.0, 180.0
_MOST_OPEN = 128
_VERSION = 3
_BROKEN_LINK = ListingEntry(Status(0, 0, 0, is_folder=False, is_file=False), is_link=True)


async def connect(address: Address, timing: ConnectionTiming) -> Backend:
    login_timeout = _LOGIN_SECONDS if timing.login_timeout is None else timing.login_timeout
    silence_timeout = SILENCE_SECONDS if timing.silence_timeout is None else timing.silence_timeout
    await (ssh := Ssh(address)).start()
    pipes = _Pipes(ssh)
    own: Any = pipes
    loop = asyncio.get_running_loop()
    login = loop.create_task(sftp.start_sftp_client(own, loop, "replace", own, own, None, "strict", _VERSION))
    try:
        while not (await asyncio.wait([login], timeout=login_timeout))[0]:
            if time.monotonic() - ssh.prompts.last_open_at > login_timeout:
                raise AccessRefused(f"ssh did not log in within {login_timeout / 60:.0f} minutes")
        try:
            return _Sftp(login.result(), pipes, silence_timeout)
        except sftp.SFTPBadMessage:
            raise AccessRefused(
                "the host does not answer in SFTP; perhaps a start-up script there prints text"
            ) from None
        except (sftp.SFTPError, OSError):
            raise await ssh.why_no_login() from None
    except BaseException:
        login.cancel()
        await ssh.stop()
        raise


class _Silent:
    def __getattr__(self, name: str) -> Any:
        return self._ignore

    def _ignore(self, *arguments: object, **options: object) -> Self:
        return self


class _Pipes:
    """Stands in for the connection, reader, writer and channel that AsyncSSH expects to have made itself."""

    logger = _Silent()

    def __init__(self, ssh: Ssh) -> None:
        assert ssh.process.stdin and ssh.process.stdout
        self.ssh, self.channel, self.heard_at = ssh, self, 0.0
        self._output = ssh.process.stdout
        self.write, self.close = ssh.process.stdin.write, ssh.process.stdin.close
        self._tasks: set[asyncio.Task[None]] = set()

    def is_closing(self) -> bool:
        return False  # If it were, AsyncSSH would drop the request and wait for ever.

    def get_extra_info(self, name: str, default: object) -> object:
        return default

    def create_task(self, work: Coroutine[Any, Any, None], logger: object = None) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def readexactly(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (piece := await self._output.read(count - len(data))):
                raise asyncio.IncompleteReadError(b"", count)
            data, self.heard_at = data + piece, time.monotonic()
        return data


class _Sftp:
    def __init__(self, client: sftp.SFTPClient, pipes: _Pipes, silence_timeout: float) -> None:
        self._client, self._pipes = client, pipes
        self._handles = asyncio.Semaphore(_MOST_OPEN)
        self._waiting = 0
        self._watch = asyncio.create_task(self._end_if_silent(silence_timeout))

    async def entry(self, path: str) -> ListingEntry:
        """As a link to where it really is."""
        with self._asking():
            found: list[Any] = await all_of([self._client.stat(own := _encoded(path)), self._client.realpath(own)])
        return ListingEntry(_status(found[0]), _decoded(found[1]).rstrip("/"), is_link=True)

    async def entries(self, folder: str) -> dict[str, ListingEntry]:
        async def target(name: str) -> None:
            async with self._handles:
                with suppress(OSError):
                    found[name] = await self.entry(f"{folder}/{name}")

        async with self._handles:
            with self._asking():
                listed = {_decoded(one.filename): one.attrs for one in await self._client.readdir(_encoded(folder))}
        found = {
            name: _BROKEN_LINK if stat.S_ISLNK(one.permissions or 0) else ListingEntry(_status(one), f"{folder}/{name}")
            for name, one in listed.items()
            if name not in ("", ".", "..") and "/" not in name
        }
        await all_of(target(name) for name, entry in tuple(found.items()) if entry.is_link)
        return found

    async def read(self, key: str, start: int, end: int) -> bytes:
        async with self._handles:
            with self._asking():
                file = await self._client.open(_encoded(key), "rb")
                try:
                    data: bytes = await file.read(end - start, start)
                finally:
                    self._pipes.create_task(file.close())  # Not worth waiting a round trip for.
        return data

    async def close(self) -> None:
        self._watch.cancel()
        await self._pipes.ssh.stop()

    @contextmanager
    def _asking(self) -> Iterator[None]:
        self._pipes.heard_at = self._pipes.heard_at if self._waiting else time.monotonic()
        self._waiting += 1
        try:
            yield
        except (sftp.SFTPConnectionLost, sftp.SFTPNoConnection, sftp.SFTPBadMessage, OSError):
            raise ConnectionLost("the connection was lost") from None
        except sftp.SFTPError as error:
            number = {sftp.SFTPNoSuchFile: errno.ENOENT, sftp.SFTPPermissionDenied: errno.EACCES}.get(type(error))
            raise OSError(number or errno.EIO, error.reason) from None
        finally:
            self._waiting -= 1

    async def _end_if_silent(self, timeout: float) -> None:
        """After a laptop's sleep, TCP may take many minutes to notice. Keep-alives would be traffic while paused."""
        while not self._waiting or time.monotonic() - self._pipes.heard_at < timeout:
            await asyncio.sleep(timeout / 10)
        self._pipes.ssh.kill()


def _encoded(path: str) -> bytes:
    """SFTP starts in the home folder."""
    return (f".{path[2:]}" if f"{path}/".startswith("/~/") else path or "/").encode(errors="surrogateescape")


def _decoded(name: bytes | str) -> str:
    return name if isinstance(name, str) else name.decode(errors="surrogateescape")


def _status(attributes: sftp.SFTPAttrs) -> Status:
    mode = attributes.permissions or 0
    return Status(attributes.size or 0, (attributes.mtime or 0) * 10**9, 0, stat.S_ISDIR(mode), stat.S_ISREG(mode))
