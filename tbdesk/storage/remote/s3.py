"""S3 and the stores that speak its protocol, through s3fs."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from botocore import exceptions
from s3fs import S3FileSystem

from tbdesk.storage.locations import Address
from tbdesk.storage.remote.buckets import (
    MAX_CONNECTIONS,
    Bucket,
    ListingPage,
    is_temporary,
    object_entry,
)
from tbdesk.storage.remote.interface import AccessRefused, Backend, ConnectionLost, ConnectionTiming, StoreUnavailable

_BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
# botocore retries these codes whatever their status. S3 and its token service send some of them with status 400.
_TEMPORARY_CODES = (
    "RequestTimeout",
    "RequestTimeoutException",
    "PriorRequestNotComplete",
    "SlowDown",
    "Throttling",
    "ThrottlingException",
    "RequestThrottled",
    "RequestLimitExceeded",
    "BandwidthLimitExceeded",
    "TooManyRequestsException",
)
_TRANSIENT_ERRORS = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError)


async def connect(address: Address, timing: ConnectionTiming) -> Backend:
    with _translated_errors():
        store = _S3(address.host, timing.silence_timeout, is_anonymous=False)
        await store.files.set_session()
        if await store.files.session.get_credentials() is None:  # The bucket may be public.
            await store.close()
            store = _S3(address.host, timing.silence_timeout, is_anonymous=True)
    return store


class _S3(Bucket):
    def __init__(self, bucket: str, timeout_seconds: float, is_anonymous: bool) -> None:
        self._bucket, self._is_anonymous = bucket, is_anonymous
        # By default, s3fs and botocore together make 25 attempts. `Connection` does the retrying.
        config = {
            "retries": {"total_max_attempts": 1},
            "max_pool_connections": MAX_CONNECTIONS,
            "read_timeout": timeout_seconds,
        }
        credentials = {"anon": True} if is_anonymous else {}
        self.files = S3FileSystem(asynchronous=True, skip_instance_cache=True, config_kwargs=config, **credentials)
        self.files.retries = 1

    async def _list(self, prefix: str, token: str = "", is_shallow: bool = False, max_items: int = 1000) -> ListingPage:
        options = {}
        if token:
            options["ContinuationToken"] = token
        if is_shallow:
            options["Delimiter"] = "/"
        try:
            with _translated_errors():
                page = await self.files._call_s3(
                    "list_objects_v2",
                    Bucket=self._bucket,
                    Prefix=prefix,
                    MaxKeys=max_items,
                    **options,
                    **self.files.req_kw,
                )
        except PermissionError as error:
            if max_items == 1:
                raise
            hint = "; no AWS credentials were found" if self._is_anonymous else ""
            raise AccessRefused(f"{error}{hint}") from None
        return ListingPage(
            [
                object_entry(item["Key"], item["Size"], item["LastModified"], item.get("ETag", ""))
                for item in page.get("Contents", ())
            ],
            [item["Prefix"] for item in page.get("CommonPrefixes", ())],
            page.get("NextContinuationToken", ""),
        )

    async def read(self, key: str, start: int, end: int) -> bytes:
        try:
            with _translated_errors():
                return bytes(await self.files._cat_file(self._bucket + key, start=start, end=end))
        except EOFError:
            return b""

    async def close(self) -> None:
        if self.files._s3:
            await self.files._s3.close()


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except _TRANSIENT_ERRORS as error:
        # The message leaves out the object's name, so that one outage is one problem.
        origin = "/".join(str(error.kwargs.get("endpoint_url", "")).split("/")[:3])
        is_tls = isinstance(error, exceptions.SSLError)
        raise ConnectionLost(str(error) if is_tls else f"{origin or 'the store'} does not answer") from None
    except (exceptions.BotoCoreError, ValueError) as error:  # Settings or credentials that cannot be used.
        raise AccessRefused(str(error)) from None
    except Exception as error:
        cause = error.__cause__ or error
        if not isinstance(cause, exceptions.ClientError):
            raise ConnectionLost("the connection to the store was lost") from None
        code = cause.response["Error"].get("Code")
        status = cause.response["ResponseMetadata"]["HTTPStatusCode"]
        message = f"{cause.response['Error'].get('Message') or 'the store refused the request'} ({code})"
        if status == 416:
            raise EOFError from None
        if is_temporary(status) or code in _TEMPORARY_CODES:
            raise StoreUnavailable(f"the store is unavailable ({code or status})") from None
        if code in _BAD_CREDENTIALS:
            raise AccessRefused(message) from None
        raise OSError(errno.EACCES if status == 403 else errno.EIO, message) from None
