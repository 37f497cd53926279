"""Finds the lines of a picture, or the rows of a table, that flags such as `--label` and `--order` name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tbdesk.console.figure_flags import quoted
from tbdesk.console.messages import CommandError
from tbdesk.model.text import listed, natural_key

_MAX_LISTED_NAMES = 10


class LineNames:
    """Its methods raise CommandError for an unknown name."""

    def __init__(self, lines: Iterable[tuple[str, Sequence[str]]], noun: str = "line", place: str = "picture") -> None:
        """Takes each line's key and names, of which readers see the first. `noun` and `place` are for messages."""
        self._noun, self._place = noun, place
        self._keys: defaultdict[str, set[str]] = defaultdict(set)
        self._legend_names: set[str] = set()
        for key, names in lines:
            self._legend_names.add(names[0])
            # `ppo` also names the groups `algo=ppo` and `algo=ppo, lr=0.1`.
            parts = [part for part in names[0].split(", ") if "=" in part]
            for name in (*names, *parts, *(part.partition("=")[2] for part in parts)):
                self._keys[name].add(key)

    def places(self, texts: list[str] | None) -> dict[str, int]:
        """Returns the place, from 1, of each line that `--order` names."""
        places: dict[str, int] = {}
        for place, name in enumerate((name for text in texts or () for name in self._listed(text)), 1):
            places = dict.fromkeys(self._keys[name], place) | places
        return places

    def assignments(self, flag: str, texts: list[str] | None, example: str) -> Iterator[tuple[str, str]]:
        """Yields a line's key and its value. A name may contain `=`, so the longest known name is taken."""
        for text in texts or ():
            if "=" not in text:
                form = f"a {self._noun}'s name, = and a value, as in NAME={example}"
                raise CommandError(f"{flag} {quoted(text)} must be {form}")
            names = [text[: sign.start()] for sign in re.finditer("=", text)]
            name = next((name for name in reversed(names) if name.strip() in self._keys), None)
            if name is None:
                raise self._unknown(flag, text)
            for key in self._keys[name.strip()]:
                yield key, text[len(name) + 1 :].strip()

    def _listed(self, text: str) -> Iterator[str]:
        """A name may contain commas, so the longest known name is taken."""
        pieces = text.split(",")
        while pieces:
            counts = range(len(pieces), 0, -1)
            count = next((count for count in counts if ",".join(pieces[:count]).strip() in self._keys), None)
            if count is None:
                raise self._unknown("--order", pieces[0])
            yield ",".join(pieces[:count]).strip()
            del pieces[:count]

    def _unknown(self, flag: str, text: str) -> CommandError:
        names = listed(sorted(self._legend_names, key=natural_key), _MAX_LISTED_NAMES, quoted)
        problem = f"{flag} {quoted(text)} names no {self._noun} of the {self._place}"
        return CommandError(f"{problem}; the {self._noun}s are {names}")
