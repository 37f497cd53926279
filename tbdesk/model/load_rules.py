"""What is left out of the sources, and which of their runs are one."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class LoadRules:
    exclude: tuple[str, ...] = ()
    """Globs."""
    join: tuple[str, ...] = ()
    """Regular expressions for the names of runs."""
    joined: tuple[tuple[str, ...], ...] = ()
    """The keys of runs that were joined one by one."""

    def __post_init__(self) -> None:
        for pattern in self.join:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"{pattern!r} is no regular expression: {error}") from None

    def plus(self, other: "LoadRules") -> "LoadRules":
        exclude, join = (tuple(dict.fromkeys(both)) for both in (self.exclude + other.exclude, self.join + other.join))
        return LoadRules(exclude, join, tuple(dict.fromkeys(self.joined + other.joined)))

    def with_joined(self, keys: tuple[str, ...]) -> "LoadRules":
        return replace(self, joined=(*self.without_joined(keys).joined, keys))

    def without_joined(self, keys: tuple[str, ...]) -> "LoadRules":
        return replace(self, joined=tuple(own for own in self.joined if set(own).isdisjoint(keys)))

    def excludes(self, relative: str) -> bool:
        """Whether a glob fits this path below a source, or its end from any slash on."""
        globs = (glob.replace("\\", "/").removeprefix("./").removeprefix("**/").strip("/") for glob in self.exclude)
        return any(fnmatchcase(relative, glob) or fnmatchcase(relative, f"*/{glob}") for glob in globs)

    def excludes_any_of(self, relative: str) -> bool:
        """The same for it or any folder above it."""
        while self.exclude and relative:
            if self.excludes(relative):
                return True
            relative = relative.rpartition("/")[0]
        return False
