"""Google Cloud Storage, through gcsfs."""

import errno
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

import aiohttp
from gcsfs.core import GCSFileSystem
from gcsfs.retry import HttpError
from google.auth.exceptions import GoogleAuthError, RefreshError, TransportError

from tbdesk.storage.locations import Address
from tbdesk.storage.remote.buckets import Bucket, ListingPage, is_temporary, object_entry
from tbdesk.storage.remote.interface import AccessRefused, Backend, ConnectionLost, ConnectionTiming, StoreUnavailable

logging.getLogger("gcsfs").addHandler(logging.NullHandler())  # Otherwise gcsfs prints a traceback for each error.


async def connect(address: Address, timing: ConnectionTiming) -> Backend:
    with _translated_errors():
        return _Gcs(address.host, timing.silence_timeout)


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
        self._files.session_kwargs = self._files.session_kwargs | {"raise_for_status": _raise_if_temporary}

    async def _list(self, prefix: str, token: str = "", is_shallow: bool = False, max_items: int = 1000) -> ListingPage:
        delimiter = "/" if is_shallow else ""
        options = {"prefix": prefix, "pageToken": token, "delimiter": delimiter, "maxResults": max_items}
        options["fields"] = "items(name,size,updated,generation),prefixes,nextPageToken"
        options = {name: value for name, value in options.items() if value}
        try:
            with _translated_errors():
                _, body = await self._files._call("GET", "b/{}/o", self._bucket, **options)
        except FileNotFoundError:
            raise OSError("there is no such bucket") from None
        except PermissionError as error:
            if max_items == 1:
                raise
            raise AccessRefused(str(error)) from None
        try:
            page = json.loads(body)
        except ValueError:  # A proxy or a network's sign-in page may have answered.
            raise ConnectionLost("the store's answer is not a listing") from None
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


async def _raise_if_temporary(response: aiohttp.ClientResponse) -> None:
    """Sees each answer before gcsfs, whose errors lose the status, and which takes the body of a 499 for the data."""
    if is_temporary(response.status):
        response.release()
        raise StoreUnavailable(f"the store is unavailable ({response.status})")


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _translated(error) from None


def _translated(error: Exception) -> Exception:
    if isinstance(error.__cause__, RefreshError):  # gcsfs reports every failure to renew a token as a refusal.
        error = error.__cause__
    if isinstance(error, RefreshError):
        reason = str(error.args[0]).strip()
        # The service refuses in JSON. An empty answer or a web page comes from a gateway, such as one that sends 502.
        if error.retryable or not reason or reason.startswith("<"):
            return StoreUnavailable("the service that renews the access token is unavailable")
        return AccessRefused(f"the access token cannot be renewed: {reason}")
    if isinstance(error, HttpError):
        if error.code == 416:
            return EOFError()
        return AccessRefused(str(error)) if error.code == 401 else OSError(str(error))
    if isinstance(error, aiohttp.ClientSSLError):
        return ConnectionLost(str(error))
    if isinstance(error, aiohttp.ClientError | TimeoutError | ConnectionError | TransportError):
        return ConnectionLost("the store does not answer")
    if isinstance(error, GoogleAuthError | ValueError | RuntimeError):
        return AccessRefused(str(error))
    if isinstance(error, FileNotFoundError):
        return FileNotFoundError("No such file or directory")
    if isinstance(error, OSError):  # gcsfs raises a plain OSError for status 403.
        return OSError(errno.EACCES, str(error).rpartition("\n")[2])
    return error
