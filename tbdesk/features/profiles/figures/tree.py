"""The pipeline as a diagram: a card for each op, from the readers on the left to the consumer on the right."""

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
    """The gauge, which the last line describes."""
    is_slow: bool
    feeds: int | None
    """The index of the card that its arrow goes to."""
    position: int | None = None
    """The op's; None for the consumer."""
    key: str = ""
    slot: int | None = None


def op_cards(diagnosis: Diagnosis) -> list[OpCard]:
    """In flow order, the consumer last. Ops that have lost their labels stand in a row, with no arrows."""
    pipeline, activities, verdict = diagnosis.device.pipeline, diagnosis.activities, diagnosis.verdict
    if not pipeline:
        return []
    indices = {one.op.position: index for index, one in enumerate(activities)}
    end = len(activities)
    feeds = {position: indices[op.position] for op in pipeline.ops for position in op.inputs}
    depths, rows = {end: 0}, dict[int, float]()
    for index in reversed(range(end)):
        depths[index] = (
            depths[feeds.get(activities[index].op.position, end)] + 1 if pipeline.is_labelled else end - index
        )
    leaves = 0
    for index, one in enumerate(activities):
        inputs = [rows[indices[position]] for position in one.op.inputs] if pipeline.is_labelled else [0]
        rows[index] = (min(inputs) + max(inputs)) / 2 if inputs else leaves
        leaves += not inputs
    widest, cards = max(depths.values()), []
    for index, (op, fill, cpu) in enumerate(activities):
        named = op.id is not None and pipeline.is_labelled
        workers = [f"id {op.id}", *[counted(op.workers or 0, "worker")] * bool(op.workers)]
        lines = (
            " · ".join(workers) if named else "name lost",
            "CPU not recorded" if cpu is None else f"CPU {cpu:.0f}%",
            "no queue" if fill is None else f"queue {fill:.0%} full",
        )
        title, arrow = op.name if named else f"Entry {op.position + 1}", feeds.get(op.position, end)
        is_slow = verdict.op is not None and verdict.op.position == op.position
        place = widest - depths[index], rows[index]
        cards.append(
            OpCard(*place, title, lines, fill, is_slow, arrow if named else None, op.position, op_key(op), index)
        )
    last = [rows[indices[root.position]] for root in roots(pipeline)]
    consumer = "Device" if diagnosis.device.has_device_queue else "Training"
    return [
        *cards,
        OpCard(widest, (min(last) + max(last)) / 2, consumer, ("the consumer",), None, verdict.blames_consumer, None),
    ]
