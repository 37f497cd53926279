"""What the user has chosen in the Meshes panel."""

from dataclasses import dataclass

from tbdesk.workspace.charts import UpAxis


@dataclass(frozen=True)
class MeshOptions:
    sample: int = 0
    """Which mesh of a batch is shown, from 0."""
    up: UpAxis = UpAxis.Y
    edges: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.sample < 10**9:
            raise ValueError("the sample must be from 0 to 999,999,999")
