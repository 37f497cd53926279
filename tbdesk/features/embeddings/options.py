"""What the user has chosen in the Embeddings panel."""

from dataclasses import dataclass
from enum import StrEnum

PERPLEXITY_RANGE = (1, 1000)
MAX_SEED = 2**31 - 1


class ProjectionMethod(StrEnum):
    PCA = "pca"
    TSNE = "tsne"


class Distance(StrEnum):
    COSINE = "cosine"
    EUCLIDEAN = "euclidean"


@dataclass(frozen=True)
class ProjectionSettings:
    method: ProjectionMethod = ProjectionMethod.PCA
    dimensions: int = 2
    perplexity: float = 30
    seed: int = 0

    def __post_init__(self) -> None:
        low, high = PERPLEXITY_RANGE
        if self.dimensions not in (2, 3):
            raise ValueError("a projection has 2 or 3 dimensions")
        if not (low <= self.perplexity <= high and 0 <= self.seed <= MAX_SEED):
            raise ValueError(f"the perplexity must be from {low} to {high:,}, and the seed from 0 to {MAX_SEED:,}")


@dataclass(frozen=True)
class EmbeddingOptions:
    embedding: str = ""
    """A name as `tbdesk info` prints it. If there is no such embedding, the largest is shown."""
    projection: ProjectionSettings = ProjectionSettings()
    colour_by: str | None = None
    """A column's name. With None or an unknown name, one is chosen automatically. With "", there is none."""
    label_by: str | None = None
    shows_sprites: bool = True
    search: str = ""
    point: int | None = None
    """The point whose neighbours are shown, counted from 0."""
    distance: Distance = Distance.COSINE
