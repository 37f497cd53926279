"""S3 and the stores that speak its protocol, through s3fs."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from botocore import exceptions
from s3fs import S3FileSystem

from tbdesk.storage.locations import Address
from tbdesk.storage.remote.buckets import MOST_CONNECTIONS, Bucket, ListingPage, object_entry, silence_timeout
from tbdesk.storage.remote.interface import AccessRefused, Backend, ConnectionLost, ConnectionTiming

_BAD_CREDENTIALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
_PASSING = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError)


async def connect(address: Address, timing: ConnectionTiming) -> Backend:
    with _explained():
        store = _S3(address.host, silence_timeout(timing), is_anonymous=False)
        await store.files.set_session()
        if await store.files.session.get_credentials() is None:  # The bucket may be public.
            await store.close()
            store = _S3(address.host, silence_timeout(timing), is_anonymous=True)
    return store


class _S3(Bucket):
    def __init__(self, bucket: str, timeout_seconds: float, is_anonymous: bool) -> None:
        self._bucket, self._is_anonymous = bucket, is_anonymous
        # Left to themselves, s3fs and botocore would make 25 attempts between them. The link does the retrying.
        config = {
            "retries": {"total_max_attempts": 1},
            "max_pool_connections": MOST_CONNECTIONS,
            "read_timeout": timeout_seconds,
        }
        own = {"anon": True} if is_anonymous else {}
        self.files = S3FileSystem(asynchronous=True, skip_instance_cache=True, config_kwargs=config, **own)
        self.files.retries = 1

    async def _list(self, prefix: str, token: str = "", is_shallow: bool = False, most: int = 1000) -> ListingPage:
        options = ({"ContinuationToken": token} if token else {}) | ({"Delimiter": "/"} if is_shallow else {})
        try:
            with _explained():
                page = await self.files._call_s3(
                    "list_objects_v2", Bucket=self._bucket, Prefix=prefix, MaxKeys=most, **options, **self.files.req_kw
                )
        except PermissionError as error:
            if most == 1:
                raise
            raise AccessRefused(f"{error}" + "; no AWS credentials were found" * self._is_anonymous) from None
        return ListingPage(
            [
                object_entry(one["Key"], one["Size"], one["LastModified"], one.get("ETag", ""))
                for one in page.get("Contents", ())
            ],
            [one["Prefix"] for one in page.get("CommonPrefixes", ())],
            page.get("NextContinuationToken", ""),
        )

    async def read(self, key: str, start: int, end: int) -> bytes:
        try:
            with _explained():
                return bytes(await self.files._cat_file(self._bucket + key, start=start, end=end))
        except EOFError:
            return b""

    async def close(self) -> None:
        if self.files._s3:
            await self.files._s3.close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _PASSING as error:
        # Without the object's name, so that one outage is one problem.
        origin = "/".join(str(error.kwargs.get("endpoint_url", "")).split("/")[:3])
        is_tls = isinstance(error, exceptions.SSLError)
        raise ConnectionLost(str(error) if is_tls else f"{origin or 'the store'} does not answer") from None
    except (exceptions.BotoCoreError, ValueError) as error:  # Settings or credentials that cannot be used.
        raise AccessRefused(str(error)) from None
    except Exception as error:
        if not isinstance(answer := error.__cause__ or error, exceptions.ClientError):
            raise ConnectionLost("the connection to the store broke") from None
        code, status = answer.response["Error"].get("Code"), answer.response["ResponseMetadata"]["HTTPStatusCode"]
        message = f"{answer.response['Error'].get('Message') or 'the store refuses'} ({code})"
        if status == 416:
            raise EOFError from None
        if status >= 500 or status in (408, 429):
            raise ConnectionLost(message) from None
        if code in _BAD_CREDENTIALS:
            raise AccessRefused(message) from None
        raise OSError(errno.EACCES if status == 403 else errno.EIO, message) from None
