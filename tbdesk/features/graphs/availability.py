"""Decides when the Graphs panel has data."""

from tbdesk.model.graph import GraphHolder, HeldGraph
from tbdesk.model.media_kinds import MediaKind
from tbdesk.model.run import GRAPHS
from tbdesk.model.snapshot import Snapshot

GRAPH_KIND = MediaKind("Graphs", "graphs", GRAPHS)


def held_graphs(snapshot: Snapshot) -> list[HeldGraph]:
    return [graph for holder in snapshot.fully_loaded().of(GraphHolder) for graph in holder.held_graphs]


def has_graphs(snapshot: Snapshot) -> bool:
    return GRAPH_KIND.is_in(snapshot.runs) or bool(held_graphs(snapshot))


def fits(snapshot: Snapshot) -> bool:
    """For a dump, the Debugger panel comes to the front instead."""
    return GRAPH_KIND.fits(snapshot)
