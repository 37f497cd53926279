"""A training run, as it was logged."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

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


STEPPED = frozenset((Kind.HISTOGRAM, Kind.IMAGE, Kind.AUDIO, Kind.TEXT, Kind.PR_CURVE, Kind.TENSOR))
"""What the step cursor is for."""
GRAPHS = (Kind.GRAPH, Kind.KERAS_MODEL, Kind.META_GRAPH, Kind.RUN_METADATA)


class PointBlock(NamedTuple):
    """The points of one tag in one segment, in logged order. The arrays are read-only views, never copies."""

    kind: Kind
    size: int
    non_finite: int
    block: Buffer
    """Three equally long arrays of 8-byte cells, of which the first `size` are filled."""
    is_timings: bool = False
    """Run metadata in the old form, which PyTorch logs with every graph and which holds none."""

    def _cells(self, column: int, dtype: str) -> NDArray[Any]:
        import numpy as np  # Counting points needs no NumPy, whose import takes as long as a million of them.

        view = memoryview(self.block)
        return np.frombuffer(view, dtype, self.size, column * (len(view) // 3))

    @property
    def reach(self) -> tuple[int, int]:
        """Its first and last step."""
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
        """For scalars."""
        return self._cells(2, "f8")

    @property
    def offsets(self) -> NDArray[np.int64]:
        """For every other kind: where each point's record starts in the segment's file."""
        return self._cells(2, "i8")


class LoggedChart(NamedTuple):
    """Of a `custom_scalars` layout."""

    category: str
    title: str
    patterns: tuple[str, ...]
    margins: tuple[Margin, ...]


class Segment(NamedTuple):
    """What one launch wrote to one file. A file has several only if it holds explicit restarts."""

    path: str
    purge_step: int | None
    """The step of the explicit restart with which it begins."""
    purge_time: float
    first_time: float
    last_time: float
    """With `first_time`, the span of its scalars; the two are (inf, -inf) if it has none."""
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


class MetricsFile(NamedTuple):
    """Scalars from a table. Wall times are NaN where none was logged."""

    segments: tuple[Segment, ...]
    is_whole_history: bool = False
    """Each checkpoint has such a copy, and the one that got furthest counts."""


class ConfigFile(NamedTuple):
    path: str
    hparams: HParams
    is_inherited: bool = False
    """It describes the runs at any depth below its folder."""
    part: str = ""
    """The path from there to the run that it was handed to."""


class RunPart(NamedTuple):
    """What one reader gives to one run."""

    format: str
    """Parts of one format are launches of the run. Parts of different formats merge tag by tag."""
    segments: tuple[Segment, ...] = ()
    configs: tuple[ConfigFile, ...] = ()
    embeddings: int = 0
    """How many the projector's file lists. They are counted, but not shown."""
    is_whole_history: bool = False
    """Each checkpoint has such a copy, and only the one that got furthest counts."""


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
    ) -> None:
        self.key = key
        """Stays the same when `name` changes because another source is opened."""
        self.name = name
        self.label = label
        """The name, or the folder's own in place of `.`."""
        self.segments = tuple(segments)
        """In the order of their files' names."""
        self.configs = tuple(configs)
        """The nearest last."""
        self.members = tuple(members) or (key,)
        """The keys of the launches that were joined into it."""
        self.embeddings = embeddings
        self.holds_data = any(segment.series for segment in segments)
        self.points = sum(segment.points for segment in segments)
        self.non_finite = sum(segment.non_finite for segment in segments)
        self.first_time = min((one.first_time for one in segments if not one.format_rank), default=float("inf"))
        self.last_time = max((segment.last_time for segment in segments), default=float("-inf"))

    @cached_property
    def scalar_tags(self) -> frozenset[str]:
        return frozenset().union(*(segment.scalars for segment in self.segments))

    @cached_property
    def kinds(self) -> frozenset[Kind]:
        """Other than scalars."""
        others = (segment for segment in self.segments if len(segment.series) > len(segment.scalars))
        return frozenset(one.kind for segment in others for one in segment.series.values() if not one.is_timings) - {
            Kind.SCALAR
        }

    @cached_property
    def hparams(self) -> HParams:
        """Writers log what their files hold too, as text and with slashes for dots. The files' version wins."""
        logged = {key: value for segment in self.segments for key, value in segment.hparams.items()}
        if not (stored := {key: value for config in self.configs for key, value in config.hparams.items()}):
            return logged
        dotted = {key.replace("/", ".") for key in stored}
        return {key: value for key, value in logged.items() if key.replace("/", ".") not in dotted} | stored

    def tags(self) -> dict[str, TagSummary]:
        """A tag that changes kind counts as the kind that it had first."""
        tags: dict[str, TagSummary] = {}
        for segment in self.segments:
            for (tag, kind), series in segment.series.items():
                if (known := tags.get(tag)) is None:
                    tags[tag] = TagSummary(kind, series.size, 0)
                elif known.kind is kind:
                    tags[tag] = known._replace(size=known.size + series.size)
                else:
                    tags[tag] = known._replace(other_kind_points=known.other_kind_points + series.size)
        return tags


def tags_of(runs: Iterable[Run]) -> frozenset[str]:
    """The scalar tags that any of them has."""
    return frozenset().union(*(run.scalar_tags for run in runs))
