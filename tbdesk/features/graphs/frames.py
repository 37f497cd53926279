"""The nodes of graphs as a DataFrame."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from tbdesk.features.graphs.sources import GraphSource
from tbdesk.model.media import MediaError


def nodes_frame(chosen: Sequence[tuple[str, GraphSource]]) -> pd.DataFrame:
    """Takes the name of each graph's run or dump. A graph that cannot be read is skipped, as the panel reports it."""
    rows = []
    for run, source in chosen:
        point = source.point
        keys = (run, point.tag, point.step, point.wall_time) if point else (run, "", None, None)
        with suppress(MediaError):
            rows += [(*keys, node.name, node.op, " ".join(node.inputs)) for node in source.read().nodes.values()]
    return pd.DataFrame(rows, columns=["run", "tag", "step", "wall_time", "node", "op", "inputs"])
