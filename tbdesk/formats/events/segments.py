"""Turns the kernel's growing columns into immutable segments."""

from functools import lru_cache
from typing import Any

from tbdesk.kernel.interface import Columns, PointEncoding
from tbdesk.model.run import Kind, PointBlock, Segment
from tbdesk.model.text import decoded

_KINDS_BY_ENCODING = {encoding.value: Kind[encoding.name] for encoding in PointEncoding}
_TIMINGS = PointEncoding.RUN_METADATA.value
_KINDS_BY_PLUGIN = {
    b"histograms": Kind.HISTOGRAM,
    b"images": Kind.IMAGE,
    b"audio": Kind.AUDIO,
    b"text": Kind.TEXT,
    b"pr_curves": Kind.PR_CURVE,
    b"mesh": Kind.MESH,
    b"custom_scalars": Kind.CUSTOM_SCALARS,
    b"graphs": Kind.GRAPH,
    b"graph_keras_model": Kind.KERAS_MODEL,
    b"graph_run_metadata": Kind.RUN_METADATA,
    b"graph_run_metadata_graph": Kind.RUN_METADATA,
    b"graph_tagged_run_metadata": Kind.RUN_METADATA,
}


@lru_cache(maxsize=1 << 15)
def _series_key(tag: bytes, encoding: int, plugin: bytes) -> tuple[str, Kind]:
    """The result is cached, so that the runs of a sweep share their names."""
    kind = (
        _KINDS_BY_PLUGIN.get(plugin, Kind.TENSOR) if encoding == PointEncoding.TENSOR else _KINDS_BY_ENCODING[encoding]
    )
    return decoded(tag), kind


class SegmentBuilder:
    def __init__(
        self,
        path: str,
        columns: Columns,
        purge_step: int | None = None,
        purge_time: float = 0.0,
        is_mindspore: bool = False,
    ) -> None:
        self.columns = columns
        self._hparams: dict[str, Any] = {}
        self._latest: dict[tuple[bytes, int], tuple[tuple[str, Kind], PointBlock]] = {}
        self._segment = Segment(
            path, purge_step, purge_time, float("inf"), float("-inf"), {}, {}, 0, 0, {}, (), is_mindspore
        )

    def add_hparams(self, hparams: dict[str, Any]) -> None:
        self._hparams.update(hparams)

    def build(self) -> Segment:
        """Returns the same object as last time if nothing was added."""
        if not (changes := self.columns.changes()):
            return self._segment
        for tag, encoding, plugin, size, non_finite, block in changes:
            key = _series_key(tag, encoding, plugin)
            self._latest[tag, encoding] = key, PointBlock(key[1], size, non_finite, block, encoding == _TIMINGS)
        series = dict(self._latest.values())
        if len(series) < len(self._latest):
            series = self._with_distinct_keys()
        scalars = {tag: points for (tag, kind), points in series.items() if kind is Kind.SCALAR}
        first_time, last_time = self.columns.time_span()
        self._segment = self._segment._replace(
            first_time=first_time,
            last_time=last_time,
            series=series,
            scalars=scalars,
            points=sum([points.size for points in scalars.values()]),
            non_finite=sum([points.non_finite for points in scalars.values()]),
            hparams=dict(self._hparams),
        )
        return self._segment

    def _with_distinct_keys(self) -> dict[tuple[str, Kind], PointBlock]:
        """Two columns share a key if a tag's images come in both encodings, or two tags decode alike."""
        series: dict[tuple[str, Kind], PointBlock] = {}
        for key, points in self._latest.values():
            series[key] = _merged(series[key], points) if key in series else points
        return series


def _merged(first: PointBlock, second: PointBlock) -> PointBlock:
    import numpy as np

    cells = np.hstack(
        [np.stack([points.steps, points.wall_times.view(np.int64), points.offsets]) for points in (first, second)]
    )
    order = np.argsort(cells[1].view(np.float64) if first.kind is Kind.SCALAR else cells[2], kind="stable")
    return PointBlock(first.kind, len(order), first.non_finite + second.non_finite, cells[:, order].tobytes())
