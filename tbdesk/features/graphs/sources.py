"""The graphs that can be chosen, whether they come from a run or from a debugger dump."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from tbdesk.charts.cards import MediaCard
from tbdesk.formats.events.graphs import graph_at
from tbdesk.model.graph import HeldGraph, ModelGraph
from tbdesk.model.media import MediaPoint
from tbdesk.model.problem import Problem
from tbdesk.model.text import unique_name

GraphEntry = MediaCard | HeldGraph


class GraphSource(NamedTuple):
    """One graph at one step."""

    title: str
    version: object
    read: Callable[[], ModelGraph]
    """Raises MediaError. Do not call it on the GUI thread."""
    point: MediaPoint | None = None

    def problems(self, causes: Iterable[str]) -> tuple[Problem, ...]:
        """A dump has none here, as its own reader reports its damage."""
        if (point := self.point) is None:
            return ()
        messages = (f"the graph in {point.place} is not shown in full: {cause}" for cause in causes)
        return tuple(Problem(point.path, message, point.offset) for message in messages)


def graph_entries(cards: Mapping[str, MediaCard], held: Iterable[HeldGraph]) -> dict[str, GraphEntry]:
    """Returns the entries by title. Workspaces store the titles."""
    entries: dict[str, GraphEntry] = dict(cards)
    for graph in held:
        entries[unique_name(f"Dump · {graph.name}", entries)] = graph
    return entries


def source_at(title: str, entry: GraphEntry, step: int | None) -> GraphSource:
    if isinstance(entry, HeldGraph):
        return GraphSource(title, entry.version, entry.read)
    track = entry.entries[0].track
    point = track.point(track.rows_at(step)[-1])
    # A point's wall time may be NaN, which is not equal to itself.
    return GraphSource(title, repr(point), lambda: graph_at(point, track.kind), point)
