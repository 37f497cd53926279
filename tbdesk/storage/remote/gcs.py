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

logging.getLogger("gcsfs").addHandler(logging.NullHandler())  # Otherwise gcsfs prints a traceback for each error.


async def connect(address: Address, timing: ConnectionTiming) -> Backend:
    with _translated_errors():
        return _Gcs(address.host, silence_timeout(timing))


class _OneAttempt(GCSFileSystem):  # type: ignore[misc]
    """gcsfs would try six times over half a minute, whatever `retries` is set to. `Connection` does the retrying."""

    _request = getattr(GCSFileSystem._request, "__wrapped__", GCSFileSystem._request)


class _Gcs(Bucket):
    def __init__(self, bucket: str, timeout_seconds: float) -> None:
        self._bucket = bucket
        # As in Google's own clients, an emulator is sent no credentials.
        credentials = {"token": "anon"} if os.environ.get("STORAGE_EMULATOR_HOST", "") not in ("", "default") else {}
        timeout = aiohttp.ClientTimeout(sock_connect=timeout_seconds, sock_read=timeout_seconds)
        self._files = _OneAttempt(
            access="read_only", asynchronous=True, skip_instance_cache=True, requests_timeout=timeout, **credentials
        )

    async def _list(self, prefix: str, token: str = "", is_shallow: bool = False, max_items: int = 1000) -> ListingPage:
        delimiter = "/" if is_shallow else ""
        options = {"prefix": prefix, "pageToken": token, "delimiter": delimiter, "maxResults": max_items}
        options["fields"] = "items(name,size,updated,generation),prefixes,nextPageToken"
        options = {name: value for name, value in options.items() if value}
        try:
            with _translated_errors():
                page = await self._files._call("GET", "b/{}/o", self._bucket, json_out=True, **options)
        except FileNotFoundError:
            raise OSError("there is no such bucket") from None
        except PermissionError as error:
            if max_items == 1:
                raise
            raise AccessRefused(str(error)) from None
        return ListingPage(
            [
                object_entry(
                    item["name"], int(item["size"]), datetime.fromisoformat(item["updated"]), item["generation"]
                )
                for item in page.get("items", ())
            ],
            page.get("prefixes", []),
            page.get("nextPageToken", ""),
        )

    async def read(self, key: str, start: int, end: int) -> bytes:
        try:
            with _translated_errors():
                data = bytes(await self._files._cat_file(self._bucket + key, start=start, end=end))
        except EOFError:
            return b""
        if len(data) > end - start:
            raise OSError("the store cannot send part of this object; it may have Content-Encoding: gzip")
        return data

    async def close(self) -> None:
        if self._files._session:
            await self._files._session.close()


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except HttpError as error:
        if error.code == 416:
            raise EOFError from None
        if error.code == 401:
            raise AccessRefused(str(error)) from None
        if not isinstance(error.code, int) or error.code >= 500 or error.code in (408, 429):
            raise ConnectionLost(f"the store is unavailable ({error.code})") from None
        raise OSError(str(error)) from None
    except (aiohttp.ClientError, TimeoutError, ConnectionError, TransportError) as error:
        raise ConnectionLost(
            str(error) if isinstance(error, aiohttp.ClientSSLError) else "the store does not answer"
        ) from None
    except (GoogleAuthError, ValueError, RuntimeError) as error:
        raise AccessRefused(str(error)) from None
    except FileNotFoundError:
        raise FileNotFoundError("No such file or directory") from None
    except OSError as error:  # gcsfs raises a plain OSError for status 403.
        raise OSError(errno.EACCES, str(error).rpartition("\n")[2]) from None
