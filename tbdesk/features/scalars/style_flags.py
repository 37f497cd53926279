"""The flags of `plot` for the labels, order, colours and dashes of lines, and for notes."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from tbdesk.charts.palette import NAMED_COLOURS
from tbdesk.console.figure_flags import parse_number, quoted, warn_of_math
from tbdesk.console.line_names import LineNames
from tbdesk.console.messages import CommandError, warn
from tbdesk.model.annotations import MAX_STEP, StepNote, check_annotation_count
from tbdesk.model.colours import DASH_NAMES, custom_colour_slot, dash_number, is_baseline_slot, with_dash
from tbdesk.model.math_text import formatted
from tbdesk.runs.selection import ShownGroup, ShownRun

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
        names = LineNames((line.key, _names_of(line)) for line in lines)
        self._labels = dict(names.assignments("--label", flags.label, "TEXT"))
        self._colours = {key: _colour(text) for key, text in names.assignments("--colour", flags.colour, "red")}
        self._dashes = {key: _dash(text) for key, text in names.assignments("--dash", flags.dash, "dashed")}
        self._places = names.places(flags.order)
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


def _names_of(line: Line) -> list[str]:
    """The first is the name in the legend."""
    names = [line.run.label, line.run.name] if isinstance(line, ShownRun) else [line.group.name]
    return [line.alias, *names] if line.alias else names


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
