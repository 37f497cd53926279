"""Where embeddings are stored. The vectors stay in their files until they are shown."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tbdesk.model.snapshot import Snapshot
from tbdesk.model.text import natural_key, unique_name
from tbdesk.storage.listing import Status

MAX_POINTS = 2_000_000
MAX_DIMENSIONS = 65_536
MAX_VALUES = 1_000_000_000


class EmbeddingError(Exception):
    """The message continues a sentence that begins with the file's name."""


class StoredFile(NamedTuple):
    path: str
    status: Status
    """With the status, what was read from an earlier version of the file is never used again."""


class BinaryLayout(NamedTuple):
    """Where an array lies in a `.npy` file, a raw file or a checkpoint."""

    rows: int
    columns: int
    type_code: str
    """NumPy's code, or "bfloat16"."""
    offset: int = 0
    is_by_column: bool = False
    checksum: int | None = None


class SpriteSheet(NamedTuple):
    file: StoredFile
    cell_width: int
    cell_height: int

    def problems(self, width: int, height: int, points: int) -> list[str]:
        """Takes the size of the image."""
        cells = (width // self.cell_width) * (height // self.cell_height)
        return [f"has sprites for only {cells:,} of the {points:,} points"] if cells < points else []


class EmbeddingStep(NamedTuple):
    """The vectors of one tag at one step."""

    tag: str
    step: int
    vectors: StoredFile
    layout: BinaryLayout | None = None
    """None for a text file."""
    labels: StoredFile | None = None
    sprites: SpriteSheet | None = None
    shape: tuple[int, int] | None = None
    """The points and dimensions. It is known at least for the latest step of each tag."""
    is_listed: bool = True
    """A projector's configuration lists it. Otherwise the file was recognised by itself."""
    messages: tuple[str, ...] = ()
    """Why its labels or sprites are missing."""

    @property
    def files(self) -> "EmbeddingStep":
        """Only what the vectors and labels depend on, as a key for caches."""
        return EmbeddingStep("", self.step, self.vectors, self.layout, self.labels)

    @property
    def byte_count(self) -> int:
        """About how much must be read to get the vectors."""
        return 4 * self.layout.rows * self.layout.columns if self.layout else self.vectors.status.size


class EmbeddingFolder:
    def __init__(self, key: str, name: str, label: str, parts: Sequence[Sequence[EmbeddingStep]]) -> None:
        self.key, self.name, self.label = key, name, label
        self.steps = [step for part in parts for step in part]
        self.holds_data = bool(self.steps)

    def paths_read_later(self) -> list[str]:
        files = [(step.vectors, step.labels, step.sprites.file if step.sprites else None) for step in self.steps]
        return [file.path for group in files for file in group if file]


class Embedding(NamedTuple):
    """One tag of one folder, at all its steps."""

    name: str
    run: str
    """The name of the folder, which is the run's name if the folder holds a run."""
    tag: str
    steps: tuple[EmbeddingStep, ...]
    """In order of step."""

    @property
    def shape(self) -> tuple[int, int]:
        """The points and dimensions at the latest step."""
        return self.steps[-1].shape or (0, 0)

    def at(self, step: int | None) -> EmbeddingStep:
        """Returns the last step that is not after the step cursor, or else the first."""
        earlier = [one for one in self.steps if step is None or one.step <= step]
        return earlier[-1] if earlier else self.steps[0]


def embeddings_of(folders: Sequence[EmbeddingFolder]) -> list[Embedding]:
    listed = {step.vectors.path for folder in folders for step in folder.steps if step.is_listed}
    found: dict[str, Embedding] = {}
    for folder in folders:
        by_tag: defaultdict[str, dict[int, EmbeddingStep]] = defaultdict(dict)
        for step in folder.steps:
            if step.is_listed or step.vectors.path not in listed:
                by_tag[step.tag][step.step] = step
        for tag in sorted(by_tag, key=natural_key):
            name = unique_name(tag if folder.name == "." else f"{folder.name}/{tag}", found)
            found[name] = Embedding(name, folder.name, tag, tuple(step for _, step in sorted(by_tag[tag].items())))
    return list(found.values())


def embeddings_in(snapshot: Snapshot) -> list[Embedding]:
    return embeddings_of(snapshot.of(EmbeddingFolder))


def chosen_embedding(embeddings: Sequence[Embedding], name: str) -> Embedding:
    """Returns the one with this name, or else the first of those with the most points."""
    return max(embeddings, key=lambda embedding: (embedding.name == name, embedding.shape[0]))


def has_embeddings(snapshot: Snapshot) -> bool:
    return any(folder.holds_data for folder in snapshot.of(EmbeddingFolder))


def is_mainly_embeddings(snapshot: Snapshot) -> bool:
    return has_embeddings(snapshot) and not snapshot.loading and not any(run.holds_data for run in snapshot.runs)


def check_shape(points: int, dimensions: int) -> None:
    """Raises EmbeddingError."""
    if points < 1 or dimensions < 1:
        raise EmbeddingError("holds no vectors")
    if points > MAX_POINTS:
        raise EmbeddingError(f"has more than {MAX_POINTS:,} points, which is the limit")
    if dimensions > MAX_DIMENSIONS:
        raise EmbeddingError(f"has {dimensions:,} dimensions; the limit is {MAX_DIMENSIONS:,}")
    if points * dimensions > MAX_VALUES:
        raise EmbeddingError(f"has more than {MAX_VALUES:,} numbers, which is the limit")
