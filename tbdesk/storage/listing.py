"""File statuses and folder listings, for every kind of volume."""

from collections.abc import Mapping
from typing import NamedTuple


class Status(NamedTuple):
    size: int
    modified_ns: int
    identity: int
    """Changes when the file is replaced. Always 0 on some file systems."""
    is_folder: bool
    is_file: bool


class Listing(NamedTuple):
    folders: list[str]
    files: list[str]
    links: list[str]


class ListingEntry(NamedTuple):
    """A file or folder that is not on the local disk."""

    status: Status
    key: str = ""
    """The key under which the volume reads the file. For a link, this is the target."""
    is_link: bool = False


FOLDER = ListingEntry(Status(0, 0, 0, is_folder=True, is_file=False))
Folders = dict[str, dict[str, ListingEntry]]
"""Entries by their folder's path, and then by name."""
_MAX_DEPTH = 200


def file_entry(size: int, modified_ns: int, key: str) -> ListingEntry:
    return ListingEntry(Status(size, modified_ns, 0, is_folder=False, is_file=True), key)


def listing_of(entries: Mapping[str, ListingEntry]) -> Listing:
    listing = Listing([], [], [])
    for name, entry in sorted(entries.items()):
        if entry.is_link:
            listing.links.append(name)
        elif entry.status.is_folder:
            listing.folders.append(name)
        elif entry.status.is_file:
            listing.files.append(name)
    return listing


def add_file(folders: Folders, root: str, name: str, entry: ListingEntry) -> None:
    """Adds a file and its parent folders, for stores that have only names with slashes. All stays below `root`."""
    parts = ["_" if part == ".." else part for part in name.split("/") if part not in ("", ".")]
    if not parts:
        return
    if len(parts) > _MAX_DEPTH:
        parts[_MAX_DEPTH - 1 :] = ["_".join(parts[_MAX_DEPTH - 1 :])]
    folder = "/".join([root, *parts[:-1]])
    if folder not in folders:
        folder = root
        for part in parts[:-1]:
            folders.setdefault(folder, {})[part] = FOLDER
            folder += f"/{part}"
    if f"{folder}/{parts[-1]}" not in folders:
        folders.setdefault(folder, {})[parts[-1]] = entry
