"""Google Cloud Storage, through gcsfs."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import aiohttp
from gcsfs.core import GCSFileSystem
from gcsfs.retry import HttpError
from google.auth.exceptions import GoogleAuthError, TransportError

from tbdesk.storage.locations import Address
from tbdesk.storage.remote.buckets import Bucket, ListingPage, object_entry, silence_timeout
from tbdesk.storage.remote.interface import AccessRefused, Backend, ConnectionLost, ConnectionTiming

logging.getLogger("gcsfs").addHandler(logging.NullHandler())  # Or it prints a traceback for each error.


async def connect(address: Address, timing: ConnectionTiming) -> Backend:
    with _explained():
        return _Gcs(address.host, silence_timeout(timing))


class _OneAttempt(GCSFileSystem):  # type: ignore[misc]
    """gcsfs would try six times over half a minute, whatever `retries` is set to. The link does the retrying."""

    _request = getattr(GCSFileSystem._request, "__wrapped__", GCSFileSystem._request)


class _Gcs(Bucket):
    def __init__(self, bucket: str, timeout_seconds: float) -> None:
        self._bucket = bucket
        # As in Google's own clients, an emulator is shown no credentials.
        own = {"token": "anon"} if os.environ.get("STORAGE_EMULATOR_HOST", "") not in ("", "default") else {}
        timeout = aiohttp.ClientTimeout(sock_connect=timeout_seconds, sock_read=timeout_seconds)
        self._files = _OneAttempt(
            access="read_only", asynchronous=True, skip_instance_cache=True, requests_timeout=timeout, **own
        )

    async def _list(self, prefix: str, token: str = "", is_shallow: bool = False, most: int = 1000) -> ListingPage:
        options = {"prefix": prefix, "pageToken": token, "delimiter": "/" * is_shallow, "maxResults": most}
        options["fields"] = "items(name,size,updated,generation),prefixes,nextPageToken"
        try:
            with _explained():
                page = await self._files._call(
                    "GET", "b/{}/o", self._bucket, json_out=True, **{name: one for name, one in options.items() if one}
                )
        except FileNotFoundError:
            raise OSError("there is no such bucket") from None
        except PermissionError as error:
            if most == 1:
                raise
            raise AccessRefused(str(error)) from None
        return ListingPage(
            [
                object_entry(one["name"], int(one["size"]), datetime.fromisoformat(one["updated"]), one["generation"])
                for one in page.get("items", ())
            ],
            page.get("prefixes", []),
            page.get("nextPageToken", ""),
        )

    async def read(self, key: str, start: int, end: int) -> bytes:
        try:
            with _explained():
                data = bytes(await self._files._cat_file(self._bucket + key, start=start, end=end))
        except EOFError:
            return b""
        if len(data) > end - start:
            raise OSError("the store ignores ranges for it, as it does for objects with Content-Encoding: gzip")
        return data

    async def close(self) -> None:
        if self._files._session:
            await self._files._session.close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except HttpError as error:
        if error.code == 416:
            raise EOFError from None
        if error.code == 401:
            raise AccessRefused(str(error)) from None
        if not isinstance(error.code, int) or error.code >= 500 or error.code in (408, 429):
            raise ConnectionLost(f"the store is out of service ({error.code})") from None
        raise OSError(str(error)) from None
    except (aiohttp.ClientError, TimeoutError, ConnectionError, TransportError) as error:
        raise ConnectionLost(
            str(error) if isinstance(error, aiohttp.ClientSSLError) else "the store does not answer"
        ) from None
    except (GoogleAuthError, ValueError, RuntimeError) as error:
        raise AccessRefused(str(error)) from None
    except FileNotFoundError:
        raise FileNotFoundError("No such file or directory") from None
    except OSError as error:  # It has no class of its own for 403.
        raise OSError(errno.EACCES, str(error).rpartition("\n")[2]) from None
