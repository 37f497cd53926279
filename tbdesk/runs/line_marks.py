"""The colours, dashes and places in legends that the user gave to lines."""

from collections.abc import Callable

from tbdesk.model.colours import DASH_NAMES, with_dash


class LineMarks:
    """The marks are stored for runs, and a group takes them from any of its runs. It is never changed once made."""

    def __init__(
        self, line_key: Callable[[str], str], colours: dict[str, str], dashes: dict[str, str], order: dict[str, int]
    ) -> None:
        """`line_key` takes a run's key, and returns the key of the line that draws it."""
        self.colours = {line_key(key): colour for key, colour in colours.items()}
        self._dashes = {line_key(key): DASH_NAMES.index(name) for key, name in dashes.items()}
        self.places = {line_key(key): order[key] for key in sorted(order, key=order.__getitem__, reverse=True)}

    def with_dashes(self, line: str, slot: int) -> int:
        return with_dash(slot, self._dashes[line]) if line in self._dashes else slot
