"""Collects what could not be read, and what was assumed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tbdesk.features.embeddings.model import EmbeddingError
from tbdesk.model.problem import Note, Problem, reason
from tbdesk.storage.errors import Unreachable


class FileMessages:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.notes: list[Note] = []

    def add(self, path: str, problems: Iterable[str] = (), notes: Iterable[str] = ()) -> None:
        self.problems += [Problem(path, message) for message in problems]
        self.notes += [Note(path, message) for message in notes]

    def extend(self, other: "FileMessages") -> None:
        self.problems += other.problems
        self.notes += other.notes

    @contextmanager
    def catching(self, path: str, also_unreachable: bool = False) -> Iterator[None]:
        """Ends the block with a problem about this file if it cannot be read."""
        try:
            yield
        except EmbeddingError as error:
            self.add(path, [str(error)])
        except (OSError, MemoryError) as error:
            if isinstance(error, Unreachable) and not also_unreachable:
                raise
            self.add(path, [f"cannot be read: {reason(error)}"])
