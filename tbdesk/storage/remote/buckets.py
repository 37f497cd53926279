"""What S3 and Google Cloud Storage have in common."""

import zlib
from abc import ABC, abstractmethod
from datetime import datetime
from typing import NamedTuple

from tbdesk.storage.listing import FOLDER, ListingEntry, file_entry

MAX_CONNECTIONS = 32


class ListingPage(NamedTuple):
    files: list[ListingEntry]
    folders: list[str]
    token: str


def is_temporary(status: int) -> bool:
    """Besides a server's errors, these HTTP statuses mean a timeout, too many requests, and a cancelled request."""
    return status >= 500 or status in (408, 429, 499)


def object_entry(key: str, size: int, modified: datetime, version: str) -> ListingEntry:
    """An object may be replaced within a tick of the store's clock, so its version goes into the time's last digits."""
    milliseconds = round(modified.timestamp() * 1000)
    return file_entry(size, milliseconds * 10**6 + zlib.crc32(version.encode()) % 10**6, f"/{key}")


class Bucket(ABC):
    """Lists a bucket page by page, since fsspec's `find` can be neither stopped nor limited, and `ls` caches."""

    @abstractmethod
    async def _list(
        self, prefix: str, token: str = "", is_shallow: bool = False, max_items: int = 1000
    ) -> ListingPage: ...

    async def page(self, folder: str, token: str) -> tuple[list[ListingEntry], str]:
        """Returns one page of the files at any depth below `folder`, and the next page's token, if there is one."""
        page = await self._list(f"{folder}/"[1:], token)
        return [entry for entry in page.files if not entry.key.endswith("/")], page.token

    async def entry(self, path: str) -> ListingEntry:
        if not path:
            return FOLDER
        # A HEAD request gives a less exact time than a listing, which would make the file look changed.
        for entry in (await self._list(path[1:], max_items=1)).files:
            if entry.key == path:
                return entry
        raise FileNotFoundError

    async def entries(self, folder: str) -> dict[str, ListingEntry]:
        entries: dict[str, ListingEntry] = {}
        token = ""
        while True:
            files, folders, token = await self._list(f"{folder}/"[1:], token, is_shallow=True)
            entries |= {entry.key.rpartition("/")[2]: entry for entry in files}
            entries |= {name.removesuffix("/").rpartition("/")[2]: FOLDER for name in folders}
            if not token:
                entries.pop("", None)
                return entries
