"""Everything that is loaded, at one moment. Any thread may read it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from tbdesk.model.answers import OpenTable, TableHolder
from tbdesk.model.previews import FilePreview
from tbdesk.model.problem import Note, Problem
from tbdesk.model.run import Run

T = TypeVar("T")


class Dataset(Protocol):
    """The data that one format reads from one folder, such as a run."""

    key: str
    name: str
    holds_data: bool


@runtime_checkable
class ReadLater(Protocol):
    """A dataset with files that are read only when they are shown."""

    def paths_read_later(self) -> list[str]: ...


class SummaryLine(NamedTuple):
    """One line in the summary of a source."""

    label: str
    detail: str
    is_warning: bool = False
    panel: str = ""
    """The name of the panel that shows this data."""


class SearchStats(NamedTuple):
    """What the search of a source found and skipped."""

    folders: int = 0
    logs: int = 0
    other_files: int = 0
    skipped: Mapping[str, str] = {}
    """The reason for each path that was not searched."""


class Source(NamedTuple):
    """A path that was opened."""

    path: str
    label: str
    datasets: tuple[Dataset, ...]
    summary: tuple[SummaryLine, ...]
    search_stats: SearchStats
    loading: bool
    """The source is still being read for the first time."""
    cancelled: bool
    kinds: frozenset[str] = frozenset()
    """The names of the kinds of its datasets."""
    outline: object = None
    """The same object as in the last snapshot if the only change is that runs have grown. See model/growth.py."""

    @property
    def is_lone_file(self) -> bool:
        return not self.search_stats.folders

    def tables(self) -> list[OpenTable]:
        holders = [dataset for dataset in self.datasets if isinstance(dataset, TableHolder)]
        return [table for holder in holders for table in holder.tables(self.is_lone_file)]


class RequiredFile(NamedTuple):
    """The state of a file that is read on demand, while it is required."""

    progress: float
    """From 0 to 1."""
    is_done: bool
    """At least one attempt to read it has ended."""
    problems: tuple[Problem, ...]


class Snapshot(NamedTuple):
    sources: tuple[Source, ...] = ()
    problems: tuple[Problem, ...] = ()
    bytes_read: int = 0
    bytes_found: int = 0
    live: frozenset[str] = frozenset()
    """The keys of the datasets that have grown recently."""
    changed_at: float = 0.0
    """When data last arrived, by `time.monotonic`."""
    required: Mapping[str, RequiredFile] = {}
    """The files that are required on demand, by path."""
    notes: tuple[Note, ...] = ()
    previews: tuple[FilePreview, ...] = ()

    @property
    def loading(self) -> bool:
        return any(source.loading for source in self.sources)

    def with_problems(self, problems: Iterable[Problem]) -> "Snapshot":
        """Adds those that are not listed yet, after the others."""
        listed = set(self.problems)
        added = [problem for problem in dict.fromkeys(problems) if problem not in listed]
        return self._replace(problems=(*self.problems, *added)) if added else self

    def fully_loaded(self) -> "Snapshot":
        """Leaves out the sources that are still loading, for results that would mislead if some files were missing."""
        return self._replace(sources=tuple(source for source in self.sources if not source.loading))

    @property
    def outline(self) -> object:
        """Equals that of an earlier snapshot if both have the same datasets, of which only runs may have grown."""
        return [(source.outline or object(), source.loading, source.cancelled) for source in self.sources]

    def has(self, kind: str) -> bool:
        """Whether there is a dataset of this kind. Unlike `of`, it needs no import of the feature's model."""
        return any(kind in source.kinds for source in self.sources)

    def tables(self) -> list[OpenTable]:
        return [table for source in self.sources for table in source.tables()]

    def of(self, kind: type[T]) -> list[T]:
        return [dataset for source in self.sources for dataset in source.datasets if isinstance(dataset, kind)]

    @property
    def runs(self) -> list[Run]:
        return self.of(Run)
