"""Finds the member that a link in an archive leads to. Only names in the archive are used, never paths on disk."""

import posixpath

from tbdesk.storage.archives.members import ArchiveMember, MemberKind


class LinkResolver:
    """Members are known by their numbers, as a name may occur several times. Add them all before asking."""

    def __init__(self) -> None:
        self.links: dict[int, ArchiveMember] = {}
        self._numbers: dict[str, int] = {}
        """The latest member with each name."""
        self._folders = {"."}
        self._earlier_targets: dict[int, int] = {}
        self._resolved: dict[int, tuple[int | None, str]] = {}

    def add(self, number: int, member: ArchiveMember) -> None:
        name = _normalised(member.name)
        if member.kind is MemberKind.FOLDER:
            self._folders.add(name)
            return
        if member.kind is not MemberKind.FILE:
            self.links[number] = member
        # A hard link means the file as it was then, even if a newer file of that name was appended later.
        if member.kind is MemberKind.HARD_LINK and (earlier := self._numbers.get(_target_name(member))) is not None:
            if earlier in self.links and self.links[earlier].kind is MemberKind.SYMBOLIC_LINK:
                self.links[number] = self.links[earlier]._replace(name=member.name)
            else:
                self._earlier_targets[number] = earlier
        self._numbers[name] = number

    def is_folder(self, name: str) -> bool:
        return name in self._folders

    def resolve(self, link: int) -> tuple[int | None, str]:
        """Returns the number of the file at the end of a chain of links, or None if there is none, and its name."""
        chain: set[int] = set()
        number: int | None = link
        name = ""
        while number is not None and number in self.links:
            if number in self._resolved:
                number, name = self._resolved[number]
            elif number in chain:
                number = None
            else:
                chain.add(number)
                name = _target_name(self.links[number])
                number = self._earlier_targets.get(number, self._numbers.get(name))
        self._resolved |= dict.fromkeys(chain, (number, name))
        return number, name


def _normalised(name: str) -> str:
    return posixpath.normpath(name.lstrip("/"))


def _target_name(link: ArchiveMember) -> str:
    """A hard link's target is a member's name. A symbolic link's target starts at the link's own folder."""
    if not link.target:
        return ""
    if link.kind is MemberKind.HARD_LINK:
        return _normalised(link.target)
    return posixpath.normpath(posixpath.join(posixpath.dirname(_normalised(link.name)), link.target))
