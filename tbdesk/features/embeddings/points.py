"""Reads the vectors and labels of one step. Do not call this on the GUI thread."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from tbdesk.features.embeddings.formats.binary_vectors import read_binary_vectors
from tbdesk.features.embeddings.formats.labels import Labels, read_labels
from tbdesk.features.embeddings.formats.messages import FileMessages
from tbdesk.features.embeddings.formats.text_vectors import read_text_vectors
from tbdesk.features.embeddings.model import EmbeddingStep
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import unique_name


class EmbeddedPoints(NamedTuple):
    vectors: NDArray[Any]
    """A row for each point. A point that could not be read has NaN."""
    labels: Labels


def read_points(
    step: EmbeddingStep, messages: FileMessages, report: Callable[[float], None] = lambda _: None
) -> Pausable[EmbeddedPoints | None]:
    """Returns None if there are no vectors. Then `messages` has a problem that says why."""
    points = None
    problems: list[str] = []
    with messages.catching(step.vectors.path, also_unreachable=True):
        if step.layout:
            points = EmbeddedPoints((yield from read_binary_vectors(step.vectors, step.layout, problems, report)), {})
        else:
            vectors, labels, problems, notes = yield from read_text_vectors(step.vectors, report)
            messages.add(step.vectors.path, notes=notes)
            points = EmbeddedPoints(vectors, labels)
        messages.add(step.vectors.path, problems)
    if points and step.labels:
        with messages.catching(step.labels.path, also_unreachable=True):
            found = yield from read_labels(step.labels, len(points.vectors))
            messages.add(step.labels.path, found.problems, found.notes)
            for name, column in found.columns.items():
                points.labels[unique_name(name, points.labels)] = column
    return points
