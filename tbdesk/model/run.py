"""A training run, as it was logged."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tbdesk.model.problem import Note

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from typing_extensions import Buffer

    from tbdesk.model.charts import Margin

HParams = Mapping[str, Any]


class Kind(StrEnum):
    SCALAR = "scalar"
    HISTOGRAM = "histogram"
    IMAGE = "image"
    AUDIO = "audio"
    TEXT = "text"
    PR_CURVE = "pr_curve"
    MESH = "mesh"
    HPARAMS = "hparams"
    CUSTOM_SCALARS = "custom_scalars"
    GRAPH = "graph"
    META_GRAPH = "meta_graph"
    KERAS_MODEL = "keras_model"
    RUN_METADATA = "run_metadata"
    TENSOR = "tensor"


STEPPED_KINDS = frozenset((Kind.HISTOGRAM, Kind.IMAGE, Kind.AUDIO, Kind.TEXT, Kind.PR_CURVE, Kind.TENSOR))
"""The kinds that the step cursor applies to."""
GRAPHS = (Kind.GRAPH, Kind.KERAS_MODEL, Kind.META_GRAPH, Kind.RUN_METADATA)


class PointBlock(NamedTuple):
    """The points of one tag in one segment, in logged order. The arrays are read-only views, never copies."""

    kind: Kind
    size: int
    non_finite: int
    block: Buffer
    """Three equally long arrays of 8-byte cells, of which the first `size` are filled."""
    is_timings: bool = False
    """Run metadata in the old format. PyTorch logs it with every graph, but it contains no graph."""

    def _cells(self, column: int, dtype: str) -> NDArray[Any]:
        import numpy as np  # Imported late: counting needs no NumPy, whose import costs as much as a million points.

        view = memoryview(self.block)
        return np.frombuffer(view, dtype, self.size, column * (len(view) // 3))

    @property
    def step_range(self) -> tuple[int, int]:
        """The first and the last step."""
        steps = memoryview(self.block).cast("B").cast("q")
        return steps[0], steps[self.size - 1]

    @property
    def steps(self) -> NDArray[np.int64]:
        return self._cells(0, "i8")

    @property
    def wall_times(self) -> NDArray[np.float64]:
        return self._cells(1, "f8")

    @property
    def values(self) -> NDArray[np.float64]:
        """Only scalars have values here."""
        return self._cells(2, "f8")

    @property
    def offsets(self) -> NDArray[np.int64]:
        """For all kinds but scalars: where each point's record starts in the segment's file."""
        return self._cells(2, "i8")


class LoggedChart(NamedTuple):
    """One chart of a logged `custom_scalars` layout."""

    category: str
    title: str
    patterns: tuple[str, ...]
    margins: tuple[Margin, ...]


class Segment(NamedTuple):
    """What one launch wrote to one file. A file has several segments only if it holds explicit restarts."""

    path: str
    purge_step: int | None
    """The step of the explicit restart with which the segment begins."""
    purge_time: float
    first_time: float
    last_time: float
    """`first_time` and `last_time` span the scalars. They are inf and -inf if there are no scalars."""
    series: Mapping[tuple[str, Kind], PointBlock]
    """In order of first appearance."""
    scalars: Mapping[str, PointBlock]
    points: int
    non_finite: int
    hparams: HParams
    layout: tuple[LoggedChart, ...] = ()
    is_mindspore: bool = False
    format_rank: int = 0
    """0 for the run's main format, and more for the formats that only add tags. Each has its own restarts."""


class ConfigFile(NamedTuple):
    path: str
    hparams: HParams
    is_inherited: bool = False
    """The file describes the runs at any depth below its folder."""
    part: str = ""
    """The path from the file's folder to the run that the file describes."""


class RunPart(NamedTuple):
    """What one reader gives to one run."""

    format: str
    """Parts of one format are launches of the run. Parts of different formats merge tag by tag."""
    segments: tuple[Segment, ...] = ()
    configs: tuple[ConfigFile, ...] = ()
    embeddings: int = 0
    """The number of embeddings that the projector's file lists. They are counted, but not shown."""
    is_whole_history: bool = False
    """Each checkpoint has a copy of the whole history. Only the copy with the highest step is used."""
    extras: tuple[object, ...] = ()
    """What a feature keeps with the run for its own panel, such as the lines of a printed log."""


class TagSummary(NamedTuple):
    kind: Kind
    size: int
    other_kind_points: int


class Run:
    def __init__(
        self,
        key: str,
        name: str,
        label: str,
        segments: Sequence[Segment],
        configs: Sequence[ConfigFile] = (),
        members: Sequence[str] = (),
        embeddings: int = 0,
        extras: Sequence[object] = (),
        notes: Sequence[Note] = (),
    ) -> None:
        self.key = key
        """Stays the same when `name` changes because another source is opened."""
        self.name = name
        self.label = label
        """The name, or the folder's name if the run is named `.`."""
        self.segments = tuple(segments)
        """In the order of their files' names."""
        self.configs = tuple(configs)
        """The file that is nearest to the run comes last."""
        self.members = tuple(members) or (key,)
        """The keys of the launches that were joined into this run."""
        self.embeddings = embeddings
        self.extras = tuple(extras)
        self.notes = tuple(notes)
        """What was left out when its parts were merged."""
        self.holds_data = any(segment.series for segment in segments)
        self.points = sum(segment.points for segment in segments)
        self.non_finite = sum(segment.non_finite for segment in segments)
        self.first_time = min(
            (segment.first_time for segment in segments if not segment.format_rank), default=float("inf")
        )
        self.last_time = max((segment.last_time for segment in segments), default=float("-inf"))

    @cached_property
    def scalar_tags(self) -> frozenset[str]:
        return frozenset().union(*(segment.scalars for segment in self.segments))

    @cached_property
    def kinds(self) -> frozenset[Kind]:
        """The kinds of data in the run, other than scalars."""
        segments = (segment for segment in self.segments if len(segment.series) > len(segment.scalars))
        kinds = frozenset(
            block.kind for segment in segments for block in segment.series.values() if not block.is_timings
        )
        return kinds - {Kind.SCALAR}

    @cached_property
    def hparams(self) -> HParams:
        """Config files win over logged values, which often repeat them as text and with slashes for dots."""
        logged = {key: value for segment in self.segments for key, value in segment.hparams.items()}
        from_files = {key: value for config in self.configs for key, value in config.hparams.items()}
        if not from_files:
            return logged
        dotted = {key.replace("/", ".") for key in from_files}
        return {key: value for key, value in logged.items() if key.replace("/", ".") not in dotted} | from_files

    def tags(self) -> dict[str, TagSummary]:
        """A tag that changes kind counts as the kind that it had first."""
        tags: dict[str, TagSummary] = {}
        for segment in self.segments:
            for (tag, kind), series in segment.series.items():
                if (summary := tags.get(tag)) is None:
                    tags[tag] = TagSummary(kind, series.size, 0)
                elif summary.kind is kind:
                    tags[tag] = summary._replace(size=summary.size + series.size)
                else:
                    tags[tag] = summary._replace(other_kind_points=summary.other_kind_points + series.size)
        return tags


def tags_of(runs: Iterable[Run]) -> frozenset[str]:
    """Returns the scalar tags that at least one of the runs has."""
    return frozenset().union(*(run.scalar_tags for run in runs))
