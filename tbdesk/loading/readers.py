"""Offers files to the readers that the loader was given. The first reader to claim a file gets it."""

from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.formats.interface import Claim, Folder, GetAnswers, Reader
from tbdesk.formats.lines.parser import Head
from tbdesk.formats.plugins.format import PluginsReader
from tbdesk.loading import clutter
from tbdesk.storage.listing import Listing


class ReaderClaim(NamedTuple):
    reader: Reader
    claim: Claim


class Readers:
    """The readers in order of priority. Any thread may use it."""

    def __init__(self, readers: Sequence[Reader], get_answers: GetAnswers) -> None:
        self.all = tuple(readers)
        self.get_answers = get_answers
        self.ranks = {reader: rank for rank, reader in enumerate(readers)}
        self._by_text_rank = sorted(readers, key=lambda reader: reader.text_rank)
        self._looking_at_folders = {reader for reader in readers if type(reader).claim is not Reader.claim}
        """The other readers claim only by a file's name, so they need not be asked once all files are taken."""
        self.looks_into = frozenset(name for reader in readers for name in reader.looks_into)
        self.for_plugins = next((reader for reader in readers if isinstance(reader, PluginsReader)), None)

    def claims_in(self, path: str, names: Sequence[str], listing: Listing) -> list[ReaderClaim]:
        """Raises OSError."""
        claims: list[ReaderClaim] = []
        folder = Folder(path, names, listing)
        for reader in self.all:
            if not folder.files and reader not in self._looking_at_folders:
                continue
            if new_claims := reader.claim(folder):
                claims += [ReaderClaim(reader, claim) for claim in new_claims]
                taken = {name for claim in new_claims for name in claim.files}
                folder = Folder(path, [name for name in folder.files if name not in taken], listing)
        return claims

    def is_worth_unpacking(self, path: str) -> bool:
        """Whether a file in an archive may be needed."""
        is_usual = clutter.is_worth_unpacking(self.looks_into, path)
        return is_usual or any(reader.needs_from_archive(path) for reader in self.all)

    def for_lone_file(self, head: bytes) -> Reader | None:
        return next((reader for reader in self.all if reader.claims_lone_file(head)), None)

    def for_json(self, head: bytes) -> Reader | None:
        return next((reader for reader in self.all if reader.claims_json(head)), None)

    def for_text(self, head: Head) -> Reader | None:
        for reader in self._by_text_rank:
            try:
                if reader.claims_text(head):
                    return reader
            except Exception:
                # The reader hits the error again and reports it, so that only this file fails, not the whole folder.
                return reader
        return None
