"""The pipeline as a diagram: a card for each op, from the sources on the left to the consumer on the right."""

from typing import NamedTuple

from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.analysis.pipeline import roots
from tbdesk.features.profiles.figures.building import op_key
from tbdesk.model.text import counted


class OpCard(NamedTuple):
    column: int
    row: float
    title: str
    lines: tuple[str, ...]
    fill: float | None
    """The level of the queue gauge, which the last line describes."""
    is_bottleneck: bool
    feeds: int | None
    """The index of the card that this card's arrow points to."""
    position: int | None = None
    """The op's position, or None for the consumer."""
    key: str = ""
    slot: int | None = None


def op_cards(diagnosis: Diagnosis) -> list[OpCard]:
    """Returns the cards in flow order, with the consumer last. Unlabelled ops are placed in a row, with no arrows."""
    pipeline, activities, verdict = diagnosis.device.pipeline, diagnosis.activities, diagnosis.verdict
    if not pipeline:
        return []
    indices = {activity.op.position: index for index, activity in enumerate(activities)}
    end = len(activities)
    feeds = {position: indices[op.position] for op in pipeline.ops for position in op.inputs}
    depths = {end: 0}
    for index in reversed(range(end)):
        depths[index] = (
            depths[feeds.get(activities[index].op.position, end)] + 1 if pipeline.is_labelled else end - index
        )
    rows: dict[int, float] = {}
    leaves = 0
    for index, activity in enumerate(activities):
        inputs = [rows[indices[position]] for position in activity.op.inputs] if pipeline.is_labelled else [0]
        if inputs:
            rows[index] = (min(inputs) + max(inputs)) / 2
        else:
            rows[index] = leaves
            leaves += 1
    last_column = max(depths.values())
    cards = []
    for index, (op, fill, cpu) in enumerate(activities):
        has_name = op.id is not None and pipeline.is_labelled
        details = f"id {op.id} · {counted(op.workers, 'worker')}" if op.workers else f"id {op.id}"
        lines = (
            details if has_name else "name unknown",
            "CPU not recorded" if cpu is None else f"CPU {cpu:.0f}%",
            "no queue" if fill is None else f"queue {fill:.0%} full",
        )
        title = op.name if has_name else f"Entry {op.position + 1}"
        arrow = feeds.get(op.position, end) if has_name else None
        is_bottleneck = verdict.op is not None and verdict.op.position == op.position
        cell = last_column - depths[index], rows[index]
        cards.append(OpCard(*cell, title, lines, fill, is_bottleneck, arrow, op.position, op_key(op), index))
    root_rows = [rows[indices[root.position]] for root in roots(pipeline)]
    consumer = "Device" if diagnosis.device.has_device_queue else "Training"
    return [
        *cards,
        OpCard(
            last_column,
            (min(root_rows) + max(root_rows)) / 2,
            consumer,
            ("the consumer",),
            None,
            verdict.blames_consumer,
            None,
        ),
    ]
