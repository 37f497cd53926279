"""The flags of `plot` for the labels, order, colours and dashes of lines, and for notes."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from tbdesk.charts.palette import NAMED_COLOURS
from tbdesk.console.figure_flags import parse_number, quoted, warn_of_math
from tbdesk.console.messages import CommandError, warn
from tbdesk.model.annotations import MAX_STEP, StepNote, check_annotation_count
from tbdesk.model.colours import DASH_NAMES, custom_colour_slot, dash_number, is_baseline_slot, with_dash
from tbdesk.model.math_text import formatted
from tbdesk.model.text import natural_key
from tbdesk.runs.selection import ShownGroup, ShownRun

_MAX_LISTED_NAMES = 10

Line = ShownRun | ShownGroup


def add_style_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("lines of scalars; NAME is a line's name in the legend").add_argument
    add("--label", action="append", metavar="NAME=TEXT", help=r"a line's label; math goes in dollar signs: $\alpha_t$")
    colour_help = f"#rrggbb, {', '.join(NAMED_COLOURS)}"
    add("--colour", "--color", action="append", metavar="NAME=COLOUR", help=colour_help)
    add("--dash", action="append", metavar="NAME=STYLE", help=", ".join(DASH_NAMES))
    add("--order", action="append", metavar="NAME,NAME", help="these lines come first in the legend, and are on top")
    add("--run-counts", action=argparse.BooleanOptionalAction, help='end a group\'s label with "(5 runs)"')
    add("--note", type=_note, action="append", metavar="STEP=TEXT", help="pin a note to a step")


def option_changes(flags: argparse.Namespace) -> dict[str, Any]:
    """Returns the fields of ScalarOptions that the flags set. Raises CommandError."""
    changes: dict[str, Any] = {} if flags.run_counts is None else {"run_counts": flags.run_counts}
    if flags.note:
        try:
            check_annotation_count(len(flags.note), "notes")
        except ValueError as error:
            raise CommandError(error) from None
        for note in flags.note:
            warn_of_math(note.text)
        changes["notes"] = tuple(flags.note)
    return changes


class StyleFlags:
    """What the flags say about each line."""

    def __init__(self, flags: argparse.Namespace, lines: Sequence[Line]) -> None:
        """`lines` are all the lines of the picture. Raises CommandError."""
        self._keys: defaultdict[str, set[str]] = defaultdict(set)
        self._legend_names: set[str] = set()
        for line in lines:
            names = _names_of(line)
            self._legend_names.add(names[0])
            for name in names:
                self._keys[name].add(line.key)
        self._labels = dict(self._assignments("--label", flags.label, "TEXT"))
        self._colours = {key: _colour(text) for key, text in self._assignments("--colour", flags.colour, "red")}
        self._dashes = {key: _dash(text) for key, text in self._assignments("--dash", flags.dash, "dashed")}
        self._places: dict[str, int] = {}
        for place, name in enumerate((name for text in flags.order or () for name in self._listed(text)), 1):
            self._places = dict.fromkeys(self._keys[name], place) | self._places
        for label in dict.fromkeys(self._labels.values()):
            warn_of_math(label)
        if any(is_baseline_slot(line.slot) and line.key in self._colours for line in lines):
            warn("--colour does not apply to the baseline, which has the colour of the text")

    def applied_to(self, lines: Sequence[Line]) -> list[Line]:
        return [self._restyled(line) for line in lines]

    def _restyled(self, line: Line) -> Line:
        key, slot = line.key, line.slot
        if key in self._colours and not is_baseline_slot(slot):
            slot = with_dash(custom_colour_slot(self._colours[key]), dash_number(slot))
        if key in self._dashes:
            slot = with_dash(slot, self._dashes[key])
        place = self._places.get(key, 0) if self._places else line.place
        return line._replace(slot=slot, alias=formatted(self._labels.get(key, "")) or line.alias, place=place)

    def _assignments(self, flag: str, texts: list[str] | None, example: str) -> Iterator[tuple[str, str]]:
        """Yields a line's key and its value. A name may contain `=`, so the longest known name is taken."""
        for text in texts or ():
            if "=" not in text:
                raise CommandError(f"{flag} {quoted(text)} must be a line's name, = and a value, as in NAME={example}")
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
        names = sorted(self._legend_names, key=natural_key)
        listed = ", ".join(map(quoted, names[:_MAX_LISTED_NAMES]))
        rest = f" and {len(names) - _MAX_LISTED_NAMES:,} more" if len(names) > _MAX_LISTED_NAMES else ""
        return CommandError(f"{flag} {quoted(text)} names no line of the picture; the lines are {listed}{rest}")


def _names_of(line: Line) -> list[str]:
    """The first is the name in the legend. `ppo` also names the groups `algo=ppo` and `algo=ppo, lr=0.1`."""
    names = [line.run.label, line.run.name] if isinstance(line, ShownRun) else [line.group.name]
    if line.alias:
        names.insert(0, line.alias)
    parts = [part for part in names[0].split(", ") if "=" in part]
    return [*names, *parts, *(part.partition("=")[2] for part in parts)]


def _colour(text: str) -> str:
    colour = NAMED_COLOURS.get(text.lower().replace("gray", "grey"), text)
    if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise CommandError(f"--colour takes a code such as #1a2b3c, or {', '.join(NAMED_COLOURS)}; not {quoted(text)}")
    return colour


def _dash(text: str) -> int:
    if text.lower() not in DASH_NAMES:
        raise CommandError(f"--dash takes {', '.join(DASH_NAMES)}; not {quoted(text)}")
    return DASH_NAMES.index(text.lower())


def _note(text: str) -> StepNote:
    step, _, words = text.partition("=")
    if not words.strip():
        raise argparse.ArgumentTypeError(f"{quoted(text)} must be a step, = and a text, as in '20k=lowered the rate'")
    if abs(parse_number(step)) >= MAX_STEP:
        raise argparse.ArgumentTypeError(f"the step {quoted(step)} is too large")
    return StepNote(round(parse_number(step)), words.strip())
