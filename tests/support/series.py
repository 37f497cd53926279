"""Runs made straight from arrays, in chunks of any size."""

from itertools import pairwise

import numpy as np

from tbdesk.charts.limits import x_scale, y_scale
from tbdesk.charts.long_lines import add_detail
from tbdesk.charts.scale import make_frame
from tbdesk.charts.shapes import Markers, Polyline
from tbdesk.features.scalars.figures import scalar_figure
from tbdesk.model.charts import ChartSpec
from tbdesk.model.pausing import finish
from tbdesk.model.run import Kind, PointBlock, Run, Segment
from tbdesk.runs.selection import ShownRun
from tbdesk.series.array_chunk import ArrayChunk
from tbdesk.workspace.charts import ChartView, ScalarOptions


class CountedChunk(ArrayChunk):
    """Counts how often its values are read."""

    def __init__(self, *arrays):
        super().__init__(*arrays)
        self.reads = 0
        assert self.fingerprint
        self.reads = 0

    def values(self):
        self.reads += 1
        return super().values()


def block_with(values, steps=None, times=None, chunk_size=30_000):
    values = np.array(values, float)
    steps = np.arange(len(values)) if steps is None else np.array(steps, np.int64)
    times = 1.7e9 + np.arange(len(values)) if times is None else np.array(times, float)
    edges = [*range(0, len(values), chunk_size), len(values)]
    chunks = [CountedChunk(steps[a:b], times[a:b], values[a:b]) for a, b in pairwise(edges)]
    return PointBlock(Kind.SCALAR, len(values), int((~np.isfinite(values)).sum()), chunks)


def segment_with(blocks, path="", purge_step=None, purge_time=0):
    first = min(block.chunks[0].summary.first_time for block in blocks.values())
    last = max(block.chunks[-1].summary.last_time for block in blocks.values())
    counts = sum(block.size for block in blocks.values()), sum(block.non_finite for block in blocks.values())
    series = {(tag, Kind.SCALAR): block for tag, block in blocks.items()}
    return Segment(path, purge_step, purge_time, first, last, series, blocks, *counts, {})


def run_with(values, steps=None, times=None, name="run", chunk_size=30_000):
    return Run(name, name, name, [segment_with({"loss": block_with(values, steps, times, chunk_size)})])


def reads_of(run):
    return [chunk.reads for segment in run.segments for chunk in segment.scalars["loss"].chunks]


class Drawing:
    def __init__(self, *runs, view=None, smoothing=0, chart=None, **options):
        self.view = view = view or ChartView()
        shown = [ShownRun(run, slot) if isinstance(run, Run) else run for slot, run in enumerate(runs)]
        chart = chart or ChartSpec.of("loss")
        self.figure = figure = finish(scalar_figure(chart, shown, ScalarOptions(smoothing, **options)))
        x = x_scale(figure, view)
        finish(add_detail(figure, x, 400))
        y = finish(y_scale(figure, view, x))
        self.frame = make_frame(x._replace(start=0, end=400), y._replace(start=200, end=0), 1, figure.clip_outliers)
        stages = [stage for layer in figure.layers for stage in (layer.background, layer.shapes, layer.marks)]
        self.shapes = [shape for stage in stages for shape in stage(self.frame)]
        self.lines = [shape for shape in self.shapes if isinstance(shape, Polyline)]

    def marked(self, symbol):
        places = [shape.x for shape in self.shapes if isinstance(shape, Markers) and shape.symbol is symbol]
        return sorted({round(self.frame.x.value(x)) for xs in places for x in xs})

    def segments(self):
        pairs = [(line.x[i], line.x[i + 1]) for line in self.lines for i in np.flatnonzero(line.joined[:-1])]
        return [(round(self.frame.x.value(a)), round(self.frame.x.value(b))) for a, b in pairs]
