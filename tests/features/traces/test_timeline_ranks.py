import json

import pytest

from tbdesk.features.traces.figures.timeline import span_in
from tests.features.traces.test_panel import cells
from tests.features.traces.test_timeline import labels
from tests.support.commands import tbdesk
from tests.support.traces import names_of, span

CLOCKS = (0, 50_000, -7000)


@pytest.fixture
def run(tmp_path):
    """Each rank starts 100 µs after the one before, and has its own clock. All leave the collective together."""
    for rank, clock in enumerate(CLOCKS):
        start = 10**6 + clock + 100 * rank
        events = [
            span(f"op{rank}", start, 20),
            span("cudaLaunchKernel", start + 5, 5, "cuda_runtime", args={"correlation": 1}),
            span("gemm", start + 20, 400, "kernel", 0, 7, args={"correlation": 1}),
            span("ncclKernel", start + 420, 580 - 100 * rank, "kernel", 0, 20, args={"Seq": 1}),
        ]
        (tmp_path / f"{rank}.json").write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": events}))
    return tmp_path


def test_the_streams_of_chosen_ranks_share_an_aligned_axis(app, run):
    app.drop(run)
    app.until(lambda: app.panel("trace"))
    app.window.docks.bring_forward("trace")
    panel = app.panel("trace")
    app.until(lambda: panel.charts)
    app.choose(panel.ranks.button.menu(), "Rank 2")
    app.until(lambda: len(panel.rows.layout.sources) == 2)
    chart = panel.grid.charts["Timeline"]
    streams = [f"Rank {rank} · thread {stream}" for rank in (0, 2) for stream in (7, 20)]
    assert labels(chart) == [*streams, "▾ Process 9:", "▾ thread 9"] and chart.figure.notes == ()
    assert [source.shift + source.trace.length for source in panel.rows.layout.sources] == [1_000_000] * 2
    assert span_in(chart.figure.picker.pick(chart.frame, *app.at(chart, 0.9, 4).toTuple()).key)[0] == 1
    app.click(chart, app.at(chart, 0.5, 3).toPoint())
    assert {("Operator", "op2"), ("Rank", "2"), ("Start", "0.22 ms")} <= set(
        map(tuple, cells(panel.tables.details.table))
    )
    app.click(panel.tables.details.launch_button)
    app.until(lambda: panel.state.name == "2.json" and panel.highlight.selected is not None)
    assert names_of(panel.state.trace, [panel.highlight.selected]) == ["cudaLaunchKernel"]
    assert [(source.rank, source.shift) for source in panel.rows.layout.sources] == [(2, 0), (0, -200_000)]
    assert panel.choices() == {"ranks": ("0", "2")}
    app.choose(panel.ranks.button.menu(), "Only the Chosen")
    app.until(lambda: len(app.workbench.snapshot.required) == 1)
    assert len(panel.rows.layout.sources) == 1


def test_a_plot_has_the_ranks_and_folds_of_its_workspace(run):
    view = {"panels": {"trace": {"choices": {"ranks": ["0", "1", "9", "x"], "folded": ["process 9"]}}}}
    (run / "w.tbdesk").write_text(json.dumps({"version": 1, "sources": [str(run)], "view": view}))
    assert tbdesk("plot", run / "w.tbdesk", "--panel", "trace", "-o", run / "out.svg").returncode == 0
    drawing = (run / "out.svg").read_text()
    assert all(text in drawing for text in ("Rank 1 · thread 20", "Process 9", "no trace to show for rank 9"))
    assert "Rank 2" not in drawing and "thread 9" not in drawing
