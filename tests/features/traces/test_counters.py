from tbdesk.features.traces.figures.board import trace_board
from tbdesk.features.traces.figures.timeline import SpanHighlight
from tbdesk.features.traces.summary import summary
from tbdesk.model.pausing import finish
from tbdesk.workspace.charts import ChartView
from tests.support.places import DATA
from tests.support.traces import process, read, span, written


def values_of(lines):
    return {label: samples.values.tolist() for label, samples in lines.items()}


def figure_of(trace, title):
    return finish(trace_board(trace, SpanHighlight()).charts[title](ChartView()))


def test_each_process_has_its_own_line_of_a_counter():
    trace = read(DATA / "traces/trace-counters-two-processes/trace.json")
    assert values_of(trace.raw.counters["queue"]) == {"depth, Process 1": [2] * 5, "depth, Process 2": [50] * 5}
    assert len(figure_of(trace, "Counter queue").layers) == 2


def test_processes_with_one_name_stay_apart_and_hidden_lines_are_counted(tmp_path):
    events = [{"ph": "C", "name": "queue", "pid": pid, "ts": 1, "args": {"n": pid}} for pid in range(30)]
    trace = read(written(tmp_path, [*events, *(process(pid, "python") for pid in range(30))]))
    assert values_of(trace.raw.counters["queue"]) == {f"n, python (pid {pid})": [pid] for pid in range(30)}
    assert figure_of(trace, "Counter queue").notes == ("Showing the first 24 of 30 lines",)


def test_each_process_has_its_own_line_of_memory(tmp_path):
    events = [
        {"ph": "i", "name": "[memory]", "pid": pid, "ts": ts, "args": {"Bytes": size}}
        for ts, (pid, size) in enumerate([(1, 5), (2, 100), (1, 5), (2, -40)])
    ]
    trace = read(written(tmp_path, events))
    assert values_of(trace.raw.memory["0:-1"]) == {"Process 1": [5, 10], "Process 2": [100, 60]}
    assert summary(trace)["memory"] == {"0:-1": {"events": 4, "peak_bytes": 100}}
    assert len(figure_of(trace, "Memory of CPU").layers) == 2


def test_events_that_are_not_drawn_are_counted_in_a_note(tmp_path):
    events = [span("op", 0, 5), {"ph": "N", "name": "load", "ts": 1}, {"ph": "D", "name": "load", "ts": 2}, {}]
    assert read(written(tmp_path, events)).raw.notes == ["2 events are of a type that is not drawn (“ph” is “N”, “D”)"]
