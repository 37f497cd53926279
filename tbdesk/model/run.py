"""A training run, as it was logged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from tbdesk.model.chunks import Chunk, steps_of, times_of, values_of
from tbdesk.model.problem import Note

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from tbdesk.model.charts import Margin
    from tbdesk.model.media import MediaSource
    from tbdesk.model.tracking import TrackedRun

HParams = Mapping[str, Any]
Key = TypeVar("Key")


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


STEPPED_KINDS = frozenset((Kind.HISTOGRAM, Kind.IMAGE, Kind.AUDIO, Kind.TEXT, Kind.PR_CURVE, Kind.MESH, Kind.TENSOR))
"""The kinds that the step cursor applies to."""
GRAPHS = (Kind.GRAPH, Kind.KERAS_MODEL, Kind.META_GRAPH, Kind.RUN_METADATA)


class PointBlock(NamedTuple):
    """The points of one tag in one segment, in logged order.

    Each array is put together from all chunks whenever it is asked for. Code that may meet a long series of scalars
    uses `chunks` instead.
    """

    kind: Kind
    size: int
    non_finite: int
    chunks: Sequence[Chunk]
    is_timings: bool = False
    """Run metadata in the old format. PyTorch logs it with every graph, but it contains no graph."""

    @property
    def step_range(self) -> tuple[int, int]:
        """The first and the last step."""
        return self.chunks[0].summary.first_step, self.chunks[-1].summary.last_step

    @property
    def steps(self) -> NDArray[np.int64]:
        return steps_of(self.chunks)

    @property
    def wall_times(self) -> NDArray[np.float64]:
        return times_of(self.chunks)

    @property
    def values(self) -> NDArray[np.float64]:
        """Only scalars have values here."""
        return values_of(self.chunks)

    @property
    def offsets(self) -> NDArray[np.int64]:
        """For all kinds but scalars: where each point's record starts in the segment's file."""
        return self.values.view("i8")


class LazyBlocks(Mapping[Key, PointBlock]):
    """Makes each block when it is first asked for, since most of the tags of a sweep are never looked at."""

    __slots__ = ("_block", "_columns", "_sizes")

    def __init__(self, columns: Mapping[Key, int], sizes: Sequence[int], block: Callable[[int], PointBlock]) -> None:
        """`columns` gives each key a number, which is its index in `sizes` and the argument of `block`."""
        self._columns = columns
        self._sizes = sizes
        self._block = block

    def __getitem__(self, key: Key) -> PointBlock:
        return self._block(self._columns[key])

    def __contains__(self, key: object) -> bool:
        return key in self._columns

    def __iter__(self) -> Iterator[Key]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def sizes(self) -> Iterable[int]:
        return map(self._sizes.__getitem__, self._columns.values())


def block_sizes(blocks: Mapping[Key, PointBlock]) -> Iterable[tuple[Key, int]]:
    """Returns each key with its number of points, without making the blocks."""
    sizes = blocks.sizes() if isinstance(blocks, LazyBlocks) else (block.size for block in blocks.values())
    return zip(blocks, sizes, strict=True)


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
    media: MediaSource | None = None
    """Reads the values other than scalars, if the file is not an event file."""
    x_tags: Mapping[str, str] = {}
    """The scalar that the log names as the x axis of a tag."""
    counts_epochs: bool = False
    """Its steps are the numbers of epochs."""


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
    is_whole_history: bool = False
    """Each checkpoint has a copy of the whole history. Only the copy with the highest step is used."""
    extras: tuple[object, ...] = ()
    """What a feature keeps with the run for its own panel, such as the lines of a printed log."""
    tracked: TrackedRun | None = None
    continues_steps: bool = False
    """Its steps begin at 0. If the run has an earlier launch, they are counted on from the last step of that."""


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
        extras: Sequence[object] = (),
        notes: Sequence[Note] = (),
        tracked: TrackedRun | None = None,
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
        self.extras = tuple(extras)
        self.notes = tuple(notes)
        """What was left out when its parts were merged."""
        self.tracked = tracked
        """What an experiment tracker recorded about the latest launch."""
        self.formulas: Mapping[str, str] = {}
        """For each formula: "" if it is one of the run's tags, or else what the run has instead, such as "no loss"."""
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
        blocks = (segment.series[key] for segment in segments for key in segment.series if key[1] is not Kind.SCALAR)
        return frozenset(block.kind for block in blocks if not block.is_timings)

    @cached_property
    def hparams(self) -> HParams:
        """Config files win over logged values, which often repeat them as text and with slashes for dots."""
        logged = {key: value for segment in self.segments for key, value in segment.hparams.items()}
        from_files = {key: value for config in self.configs for key, value in config.hparams.items()}
        if not from_files:
            return logged
        dotted = {key.replace("/", ".") for key in from_files}
        return {key: value for key, value in logged.items() if key.replace("/", ".") not in dotted} | from_files

    @cached_property
    def facts(self) -> Mapping[str, str]:
        """The state, group and the like, if a tracker recorded them."""
        return self.tracked.facts() if self.tracked else {}

    def tags(self) -> dict[str, TagSummary]:
        """A tag that changes kind counts as the kind that it had first."""
        tags: dict[str, TagSummary] = {}
        for segment in self.segments:
            for (tag, kind), size in block_sizes(segment.series):
                if (summary := tags.get(tag)) is None:
                    tags[tag] = TagSummary(kind, size, 0)
                elif summary.kind is kind:
                    tags[tag] = summary._replace(size=summary.size + size)
                else:
                    tags[tag] = summary._replace(other_kind_points=summary.other_kind_points + size)
        return tags


def tags_of(runs: Iterable[Run]) -> frozenset[str]:
    """Returns the scalar tags that at least one of the runs has."""
    return frozenset().union(*(run.scalar_tags for run in runs))
