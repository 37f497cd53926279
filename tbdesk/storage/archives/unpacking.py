"""Unpacks the wanted files of an archive into blocks of the cache, within the limits."""

import io
import posixpath
from collections.abc import Callable
from typing import NamedTuple

from tbdesk.storage import cache
from tbdesk.storage.archives.links import LinkResolver
from tbdesk.storage.archives.members import (
    DAMAGE_ERRORS,
    ArchiveMember,
    ArchiveTooLarge,
    MemberKind,
    check_ratio,
    members,
)
from tbdesk.storage.cache import BLOCK
from tbdesk.storage.errors import Interrupted

_MAX_PROBLEMS = 20
_MAX_QUOTED_NAME = 200


class UnpackedFile(NamedTuple):
    name: str
    size: int
    modified_ns: int
    key: str
    """The key of its blocks in the cache. It is empty for a symbolic link that leads to no file in the archive."""
    is_symbolic_link: bool


class ArchiveIndex(NamedTuple):
    files: list[UnpackedFile]
    problems: list[str]


class Unpacking:
    """One attempt to unpack an archive."""

    def __init__(self, key: str, size: int, is_wanted: Callable[[str], bool], stopped: Callable[[], bool]) -> None:
        """`key` begins the cache key of every block, and `size` is that of the archive itself."""
        self._key, self._packed_size = key, size
        self._is_wanted, self._stopped = is_wanted, stopped
        self._total = 0
        self._max_total = cache.limit() * 4 // 5
        self._resolver = LinkResolver()
        self._problems: list[str] = []
        # These two are by the member's number.
        self._sizes: dict[int, int] = {}
        self._files: dict[int, UnpackedFile] = {}

    @property
    def fits_into_cache(self) -> bool:
        return self._total <= self._max_total

    def run(self, file: io.RawIOBase) -> ArchiveIndex:
        """Raises OSError."""
        try:
            self._unpack_wanted_files(file)
            self._unpack_skipped_targets(file)
        except ArchiveTooLarge as error:
            self._report_limit(error)
        try:
            self._add_links()
        except ArchiveTooLarge as error:
            self._report_limit(error)
        problems = list(dict.fromkeys(self._problems))
        if len(problems) > _MAX_PROBLEMS + 2:
            problems[_MAX_PROBLEMS:-1] = [f"{len(problems) - _MAX_PROBLEMS - 1:,} more files cannot be unpacked"]
        return ArchiveIndex([self._files[number] for number in sorted(self._files)], problems)

    def _report_limit(self, error: ArchiveTooLarge) -> None:
        self._problems.append(f"{error}, so unpacking stopped; unpack it yourself to read it all")

    def _check_cancelled(self) -> None:
        if self._stopped():
            raise Interrupted("unpacking was cancelled")

    def _unpack_wanted_files(self, file: io.RawIOBase) -> None:
        last_name = ""
        try:
            for number, member in enumerate(members(file, self._check_cancelled)):
                self._resolver.add(number, member)
                if member.kind is MemberKind.FILE and self._is_wanted(member.name):
                    try:
                        self._unpack_member(number, member)
                    finally:
                        if number in self._sizes:
                            self._add_file(number, member, number)
                            last_name = member.name
        except DAMAGE_ERRORS as error:
            lost = f"nothing after {last_name} can be read" if last_name else "nothing in it can be read"
            self._problems.append(f"the archive is damaged ({error}); {lost}")

    def _wanted_links(self) -> dict[int, ArchiveMember]:
        return {number: link for number, link in self._resolver.links.items() if self._is_wanted(link.name)}

    def _unpack_skipped_targets(self, file: io.RawIOBase) -> None:
        """A link has no data of its own. If its file was skipped, as in a wandb folder, the archive is read again."""
        needed = set()
        for number, link in self._wanted_links().items():
            target, name = self._resolver.resolve(number)
            # A symbolic link such as `latest` often leads to a checkpoint.
            may_be_a_log = link.kind is MemberKind.HARD_LINK or self._is_wanted(posixpath.basename(name))
            if target is not None and target not in self._sizes and may_be_a_log:
                needed.add(target)
        if not needed:
            return
        file.seek(0)
        try:
            for number, member in enumerate(members(file, self._check_cancelled)):
                if number in needed:
                    self._unpack_member(number, member)
                    needed.remove(number)
                    if not needed:
                        return
        except DAMAGE_ERRORS as error:
            self._problems.append(f"the archive is damaged ({error}); some linked files cannot be read")

    def _add_links(self) -> None:
        """Links take no room in the cache, but each is read as a file, so they count towards the unpacked size."""
        total = self._total
        for number, link in self._wanted_links().items():
            self._check_cancelled()
            target, name = self._resolver.resolve(number)
            if target is None and link.kind is MemberKind.HARD_LINK:
                missing = link.target[:_MAX_QUOTED_NAME]
                self._problems.append(f"{link.name} is a hard link to {missing}, which is not a file in the archive")
            elif target is None and not self._resolver.is_folder(name):  # A folder is searched under its own name.
                self._files[number] = UnpackedFile(link.name, 0, link.modified_ns, "", is_symbolic_link=True)
            elif target is not None and target in self._sizes:
                total += self._sizes[target]
                check_ratio(total, self._packed_size)
                self._add_file(number, link, target)

    def _add_file(self, number: int, member: ArchiveMember, data_number: int) -> None:
        """`data_number` is the number of the member that holds the data."""
        size, key = self._sizes[data_number], f"{self._key} {data_number}"
        is_symbolic_link = member.kind is MemberKind.SYMBOLIC_LINK
        self._files[number] = UnpackedFile(member.name, size, member.modified_ns, key, is_symbolic_link)

    def _unpack_member(self, number: int, member: ArchiveMember) -> None:
        if not member.read:
            self._problems.append(f"{member.name} is encrypted or in an unsupported format; unpack it yourself")
            return
        self._sizes[number] = 0
        try:
            self._copy(number, member.read)
        except DAMAGE_ERRORS as error:
            self._problems.append(f"{member.name} is damaged ({error}); {self._sizes[number]:,} bytes of it were read")

    def _copy(self, number: int, read: Callable[[int], bytes]) -> None:
        block = bytearray()
        try:
            while piece := read(min(64 << 10, BLOCK - len(block))):
                self._check_cancelled()
                self._total += max(len(piece), 4096)
                check_ratio(self._total, self._packed_size)
                if not self.fits_into_cache:
                    raise ArchiveTooLarge(
                        f"the archive unpacks to more than the cache's limit allows ({self._max_total / 1e9:.3g} GB)"
                    )
                block += piece
                if len(block) == BLOCK:
                    self._write_block(number, block)
        finally:
            self._write_block(number, block)

    def _write_block(self, number: int, block: bytearray) -> None:
        if block and not cache.put(f"{self._key} {number} {self._sizes[number] // BLOCK}", bytes(block)):
            raise OSError(f"the archive cannot be unpacked, as {cache.folder()} is full or read-only")
        self._sizes[number] += len(block)
        block.clear()
