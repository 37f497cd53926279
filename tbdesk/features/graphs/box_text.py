"""What is written on a box, and the room that it takes.

Widths are estimated and not measured, so a diagram is the same with any font, and a stored view fits every machine.
"""

from collections.abc import Collection
from typing import NamedTuple

from tbdesk.features.graphs.outline import Outline
from tbdesk.features.graphs.parts import MAX_LISTED_OPS, GraphPart, PartKind
from tbdesk.model.text import counted

NODE_HEIGHT = 24
HEADER_HEIGHT = 22
TEXT_MARGIN = 8
SIGN_WIDTH = 14
"""The room for the plus or minus of a box that opens and closes."""
TITLE_SIZE, DETAIL_SIZE = 12, 10
_MAX_TEXT_WIDTH = 300
_NARROW = frozenset("iljtfr.,:;[]()/ |1I")
_WIDE = frozenset("mwMW…∞")


class BoxText(NamedTuple):
    title: str
    detail: str
    badge: str
    width: float


def text_width(text: str, size: float) -> float:
    def share(letter: str) -> float:
        if letter in _NARROW:
            return 0.39
        if letter in _WIDE or letter >= "\u2e80":  # From there on come the scripts of East Asia.
            return 1
        return 0.72 if letter.isupper() else 0.63

    return min(size * sum(map(share, text[:100])), _MAX_TEXT_WIDTH)


def badge_width(badge: str) -> float:
    return text_width(badge, TITLE_SIZE) + TEXT_MARGIN if badge else 0


def box_text(part: GraphPart, outline: Outline, is_open: bool) -> BoxText:
    detail = "" if is_open else _detail(part, outline)
    badge = f"× {part.copies:,}" if part.kind is PartKind.REPEAT else ""
    width = 2 * TEXT_MARGIN + text_width(part.label, TITLE_SIZE)
    if detail:
        width += TEXT_MARGIN + text_width(detail, DETAIL_SIZE)
    if badge:
        width += TEXT_MARGIN / 2 + badge_width(badge)
    if part.children:
        width += SIGN_WIDTH
    return BoxText(part.label, detail, badge, width)


def _detail(part: GraphPart, outline: Outline) -> str:
    if part.kind is PartKind.NODE:
        bad_path = outline.wiring.graph.bad_path
        health = bad_path.health.get(part.name, "") if bad_path else ""
        is_named_after_op = _letters(part.label).startswith(_letters(part.op)) or "[" in part.label
        return " · ".join(filter(None, ["" if is_named_after_op else part.op, health]))
    size = part.size // part.copies
    if size > MAX_LISTED_OPS:
        return counted(size, "node")
    return ", ".join(leaf.op for leaf in outline.leaves[part.start : part.start + size])


def _letters(text: str) -> str:
    return text.replace("_", "").lower()


def shape_label(shapes: Collection[str]) -> str:
    """Writes `[?, 16, 8]` as `?×16×8`. Tensors of several shapes that leave one box are only counted."""
    if len(shapes) != 1:
        return counted(len(shapes), "shape") if shapes else ""
    (shape,) = shapes
    if shape == "?":
        return ""
    if shape == "[]":
        return "scalar"
    return shape.strip("[]").replace(", ", "×") if "," in shape else shape
