"""Lists the embeddings of one claim, and checks their files as far as that is quick."""

import struct
from typing import Any

from tbdesk.features.embeddings.formats.binary_vectors import complete_rows
from tbdesk.features.embeddings.formats.labels import read_labels
from tbdesk.features.embeddings.formats.messages import FileMessages
from tbdesk.features.embeddings.formats.names import CONFIG_NAME
from tbdesk.features.embeddings.formats.paths import PathFinder
from tbdesk.features.embeddings.formats.pieces import bytes_at
from tbdesk.features.embeddings.formats.projector import listed_steps
from tbdesk.features.embeddings.formats.single_files import single_step
from tbdesk.features.embeddings.formats.text_vectors import count_text_vectors, read_text_vectors
from tbdesk.features.embeddings.model import EmbeddingStep, SpriteSheet, StoredFile
from tbdesk.formats.interface import ReadTask, Update
from tbdesk.model.pausing import Pausable
from tbdesk.storage import locations

_MAX_SIZE_TO_PARSE = 1 << 20
_BYTES_FOR_EARLIER_STEPS = 4 << 20
_PNG_START = b"\x89PNG"


def list_embeddings(name: str, task: ReadTask, checked: dict[Any, Any]) -> Pausable[Update]:
    """`name` is the claim's main file. `checked` keeps the results for files that have not changed."""
    messages = FileMessages()
    steps: list[EmbeddingStep] = []
    for claimed in task.files:
        if claimed.name == name:
            file = StoredFile(claimed.path, claimed.status)
            finder = PathFinder(locations.parent(file.path), task.source_path)
            with messages.catching(file.path):
                if name == CONFIG_NAME:
                    steps = yield from listed_steps(file, finder, messages)
                else:
                    steps = [single_step(file, name, finder, messages)]
    steps = yield from _readable_steps(steps, checked, messages)
    return Update(
        {"": tuple(steps)},
        problems=tuple(dict.fromkeys(messages.problems)),
        position=sum(file.status.size for file in task.files),
        doubtful=bool(messages.problems),  # A missing file may still arrive, and it is not watched.
        notes=tuple(dict.fromkeys(messages.notes)),
    )


def _readable_steps(
    steps: list[EmbeddingStep], checked: dict[Any, Any], messages: FileMessages
) -> Pausable[list[EmbeddingStep]]:
    """Checks the latest step of each tag, and the earlier ones while that is cheap. Others are checked when shown."""
    earlier = dict(checked)
    checked.clear()
    readable, tags = [], set[str]()
    budget = _BYTES_FOR_EARLIER_STEPS
    for step in sorted(steps, key=lambda step: step.step)[::-1]:
        if step.tag in tags and step not in earlier:
            budget -= (0 if step.layout else step.vectors.status.size) + (step.labels.status.size if step.labels else 0)
            if budget < 0:
                readable.append(step)
                continue
        shape, found = checked[step] = earlier.get(step) or (yield from _check(step))
        messages.extend(found)
        if shape:
            readable.append(step._replace(shape=shape))
            tags.add(step.tag)
        else:
            del checked[step]  # The cause may pass without a change of the file.
    return readable[::-1]


def _check(step: EmbeddingStep) -> Pausable[tuple[tuple[int, int] | None, FileMessages]]:
    messages = FileMessages()
    shape = None
    with messages.catching(step.vectors.path):
        problems: list[str] = []
        notes: list[str] = []
        shape = yield from _shape_of(step, problems, notes)
        messages.add(step.vectors.path, problems, notes)
    if shape and step.labels:
        with messages.catching(step.labels.path):
            labels = yield from read_labels(step.labels, shape[0])
            messages.add(step.labels.path, labels.problems, labels.notes)
    if shape and step.sprites:
        with messages.catching(step.sprites.file.path):
            messages.add(step.sprites.file.path, _sprite_problems(step.sprites, shape[0]))
    return shape, messages


def _shape_of(step: EmbeddingStep, problems: list[str], notes: list[str]) -> Pausable[tuple[int, int]]:
    if step.layout:
        return complete_rows(step.vectors, step.layout, problems), step.layout.columns
    if step.vectors.status.size > _MAX_SIZE_TO_PARSE and (shape := (yield from count_text_vectors(step.vectors))):
        return shape
    text = yield from read_text_vectors(step.vectors, lambda _: None)
    problems += text.problems
    notes += text.notes
    return len(text.vectors), text.vectors.shape[1]


def _sprite_problems(sheet: SpriteSheet, points: int) -> list[str]:
    """Only a PNG has its size at a fixed place. Other sheets are checked when they are shown."""
    head = bytes_at(sheet.file.path, 0, 24)
    if len(head) < 24 or not head.startswith(_PNG_START):
        return []
    width, height = struct.unpack(">II", head[16:])
    return sheet.problems(width, height, points)
