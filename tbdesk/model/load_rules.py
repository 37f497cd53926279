"""Which paths are excluded from the sources, and which runs are joined into one."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from tbdesk.model.patterns import SafePattern


@dataclass(frozen=True)
class LoadRules:
    exclude: tuple[str, ...] = ()
    """Globs for the files and folders to leave out."""
    join: tuple[str, ...] = ()
    """Regular expressions for the names of the runs to join."""
    joined: tuple[tuple[str, ...], ...] = ()
    """Groups of runs that the user joined by hand, as their keys."""

    def __post_init__(self) -> None:
        for pattern in self.join:
            SafePattern(pattern)  # Raises a ValueError if it is not valid.

    def plus(self, other: "LoadRules") -> "LoadRules":
        return LoadRules(
            exclude=tuple(dict.fromkeys(self.exclude + other.exclude)),
            join=tuple(dict.fromkeys(self.join + other.join)),
            joined=tuple(dict.fromkeys(self.joined + other.joined)),
        )

    def with_joined(self, keys: tuple[str, ...]) -> "LoadRules":
        return replace(self, joined=(*self.without_joined(keys).joined, keys))

    def without_joined(self, keys: tuple[str, ...]) -> "LoadRules":
        return replace(self, joined=tuple(members for members in self.joined if set(members).isdisjoint(keys)))

    def excludes(self, relative: str) -> bool:
        """Whether a glob matches this path below a source, or the part of the path after any slash."""
        globs = (glob.replace("\\", "/").removeprefix("./").removeprefix("**/").strip("/") for glob in self.exclude)
        return any(fnmatchcase(relative, glob) or fnmatchcase(relative, f"*/{glob}") for glob in globs)

    def excludes_any_of(self, relative: str) -> bool:
        """Whether this path, or any folder above it, is excluded."""
        while self.exclude and relative:
            if self.excludes(relative):
                return True
            relative = relative.rpartition("/")[0]
        return False
