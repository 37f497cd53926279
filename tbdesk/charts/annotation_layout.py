"""Where a chart's reference lines and notes go, and their labels. No two labels overlap."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tbdesk.charts.clipping import Box
from tbdesk.charts.figure import Figure
from tbdesk.charts.free_space import InkMap, encloses, overlap
from tbdesk.charts.scale import Frame
from tbdesk.model.math_text import formatted
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import counted
from tbdesk.workspace.charts import ChartView

_GAP = 3
_MAX_LABELS = 40
_MAX_ROWS = 24
_PLACES_ALONG_A_LINE = 6
_COST_OF_CROSSING_A_LINE = 40
_DISTANCE_STEP = 8
_MAX_DISTANCE = 240


class AnnotationLine(NamedTuple):
    """A reference line or a note, as a line across the plot."""

    ends: Box
    label: str
    is_note: bool = False


class TextBlock(NamedTuple):
    lines: Sequence[str]
    width: float
    height: float


class PlacedLabel(NamedTuple):
    lines: Sequence[str]
    box: Box
    is_right_aligned: bool = False
    leader: Box | None = None
    """The ends of a thin line that joins the label to its line, if it stands away from that."""

    @property
    def parts(self) -> list[Box]:
        """What no other label may cover or cross."""
        if self.leader is None:
            return [self.box]
        left, top, right, bottom = self.leader
        return [self.box, Box(min(left, right), min(top, bottom), max(left, right), max(top, bottom))]


Wrap = Callable[[str, float], TextBlock]
"""Breaks a text into lines of at most this width."""


def annotation_lines(figure: Figure, view: ChartView, frame: Frame) -> list[AnnotationLine]:
    """Returns those that are within the frame."""
    plot = frame.box

    def vertical(value: float) -> Box:
        return plot._replace(left=frame.x.pixel(value), right=frame.x.pixel(value))

    lines = []
    for reference in view.references:
        position = (figure.x if reference.axis == "x" else figure.y).position_of(reference.value)
        if position is None:
            continue
        if reference.axis == "x":
            lines.append(AnnotationLine(vertical(position), formatted(reference.label)))
        else:
            y = frame.y.pixel(position)
            lines.append(AnnotationLine(plot._replace(top=y, bottom=y), formatted(reference.label)))
    for note in sorted(figure.step_notes if figure.x.is_step else (), key=lambda note: note.step):
        lines.append(AnnotationLine(vertical(note.step), formatted(note.text), is_note=True))
    return [line for line in lines if encloses(plot.grown(0.01), line.ends)]


def place_labels(lines: Sequence[AnnotationLine], plot: Box, ink: InkMap, wrap: Wrap) -> Pausable[list[PlacedLabel]]:
    """Each label goes beside its line, or further away if it would cover data there.

    If some find no room, a last label says so.
    """
    count = sum(bool(line.label) for line in lines)
    labels = yield from _placed(lines, plot, ink, wrap, [])
    if len(labels) == count:
        return labels

    def remark(missing: int) -> PlacedLabel:
        block = wrap(f"No room for {counted(missing, 'label')}", plot.right - plot.left - 2 * _GAP)
        right, bottom = plot.right - _GAP, plot.bottom - _GAP
        return PlacedLabel(block.lines, Box(right - block.width, bottom - block.height, right, bottom), True)

    labels = yield from _placed(lines, plot, ink, wrap, [remark(count).box.grown(_GAP)])
    return labels if len(labels) == count else [*labels, remark(count - len(labels))]


def _placed(
    lines: Sequence[AnnotationLine], plot: Box, ink: InkMap, wrap: Wrap, taken: list[Box]
) -> Pausable[list[PlacedLabel]]:
    labelled = [line for line in lines if line.label][:_MAX_LABELS]

    def cost(label: PlacedLabel) -> int:
        crossings = sum(overlap(label.box, line.ends) for line in labelled)
        return ink.covered(label.box) + _COST_OF_CROSSING_A_LINE * crossings

    def has_room(label: PlacedLabel) -> bool:
        return encloses(plot, label.box) and not any(overlap(part, box) for part in label.parts for box in taken)

    labels = []
    for line in labelled:
        places = list(_beside(line, plot, wrap) if line.ends.left == line.ends.right else _along(line, plot, wrap))
        best = min(filter(has_room, places), key=cost, default=None)
        if best and ink.covered(best.box):
            for distance in range(_DISTANCE_STEP, _MAX_DISTANCE, _DISTANCE_STEP):
                further = (_moved_away(place, line, distance) for place in places)
                if clear := next((place for place in further if has_room(place) and not cost(place)), None):
                    best = clear
                    break
                yield
        if best:
            labels.append(best)
            taken = [*taken, *(part.grown(1) for part in best.parts)]
        yield
    return labels


def _moved_away(label: PlacedLabel, line: AnnotationLine, distance: float) -> PlacedLabel:
    left, top, right, bottom = label.box
    if line.ends.left == line.ends.right:
        shift, edge = (distance, left - 1) if left >= line.ends.left else (-distance, right + 1)
        box, middle = Box(left + shift, top, right + shift, bottom), (top + bottom) / 2
        return label._replace(box=box, leader=Box(line.ends.left, middle, edge + shift, middle))
    shift, edge = (distance, top) if top >= line.ends.top else (-distance, bottom)
    box, middle = Box(left, top + shift, right, bottom + shift), (left + right) / 2
    return label._replace(box=box, leader=Box(middle, line.ends.top, middle, edge + shift))


def _beside(line: AnnotationLine, plot: Box, wrap: Wrap) -> Iterator[PlacedLabel]:
    """Yields places beside a vertical line, the best first. A side where the label must be shortened comes last."""
    x, widest = line.ends.left, (plot.right - plot.left) / 2
    sides = [
        (wrap(line.label, min(room - 2 * _GAP, widest)), is_left)
        for room, is_left in ((plot.right - x, False), (x - plot.left, True))
    ]
    whole = [(block, is_left) for block, is_left in sides if "".join(block.lines).count("…") == line.label.count("…")]
    sides = whole or [max(sides, key=lambda side: side[0].width)]
    row_height = max((plot.bottom - plot.top) / _MAX_ROWS, _GAP)
    for row in range(_MAX_ROWS):
        for block, is_left in sides:
            left, top = x - _GAP - block.width if is_left else x + _GAP, plot.top + row * row_height
            yield PlacedLabel(block.lines, Box(left, top, left + block.width, top + block.height), is_left)


def _along(line: AnnotationLine, plot: Box, wrap: Wrap) -> Iterator[PlacedLabel]:
    """Yields places above and below a horizontal line, with its two ends first."""
    room = plot.right - plot.left - 4 * _GAP
    block = wrap(line.label, room)
    for place in (_PLACES_ALONG_A_LINE, *range(_PLACES_ALONG_A_LINE)):
        left = plot.left + 2 * _GAP + (room - block.width) * place / _PLACES_ALONG_A_LINE
        for top in (line.ends.top - 1 - block.height, line.ends.top + 1):
            yield PlacedLabel(block.lines, Box(left, top, left + block.width, top + block.height))
