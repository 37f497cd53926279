import gzip
import json
import random

import numpy as np
import pytest

import tbdesk
from tbdesk.charts.scale import Scale, make_frame
from tbdesk.features.traces.analysis.flows import arrows_of
from tbdesk.features.traces.analysis.nesting import nest
from tbdesk.features.traces.analysis.steps import steps_of
from tbdesk.features.traces.analysis.verdict import verdict_of
from tbdesk.features.traces.figures.device_charts import TRACE_SECTIONS, busy_series, queue_series
from tbdesk.features.traces.files import traces_in
from tbdesk.features.traces.formats import chunks, xspace
from tbdesk.features.traces.loading import read_trace
from tbdesk.features.traces.model import TraceError
from tbdesk.features.traces.reader import TraceReader
from tbdesk.features.traces.summary import summary
from tbdesk.loading.session import Session
from tbdesk.model.pausing import finish
from tbdesk.workspace.charts import ChartView
from tests.support.places import DATA, SAMPLES, needs_samples
from tests.support.traces import GPU_STEP, read, span, written

CASES = [
    *(DATA / "traces" / name for name in ("torch-compute-bound", "tensorflow-xplane")),
    *(
        pytest.param(SAMPLES / "traces" / name, marks=needs_samples)
        for name in ("torch-slow-loader", "gpu-resnet50-2021", "gpu-amd-small")
    ),
]
XPLANE = next(DATA.glob("traces/tensorflow*/**/*.xplane.pb"))


def assert_contains(actual, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_contains(*pair)
    else:
        assert actual == (pytest.approx(expected, abs=0.06, rel=1e-5) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_real_traces_give_the_expected_numbers(case):
    expected = json.loads((case / "expected.json").read_text())
    for name, numbers in expected["files"].items():
        trace = read(case / name)
        assert_contains(summary(trace), numbers)
        assert not trace.raw.problems
        assert expected.get("known_bottleneck") in (None, verdict_of(trace).bottleneck)


def test_self_times_are_those_of_key_averages():
    folder = DATA / "traces" / "recorded"
    expected = json.loads((folder / "key_averages.json").read_text())
    spans = tbdesk.load(folder).spans()
    ours = spans[spans.role == "operator"].groupby("name", observed=True).self_us.sum().to_dict()
    assert len(ours) > 40
    assert ours == pytest.approx({name: expected[name] for name in ours}, abs=0.1)


def names_and_times(trace):
    return list(zip([trace.names[code] for code in trace.name_codes], trace.starts, trace.ends, strict=True))


EVENTS = [span(f"op {n} }},{{", 10 * n, 5, args={"inner": [{"ph": 1}, {"name": "]"}]}) for n in range(60)]
TEXT = json.dumps(EVENTS)


@pytest.mark.parametrize("size", [50, 700, chunks.SIZE])
@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT[:-1].encode(),
        TEXT[:-1].encode() + b",\n",
        gzip.compress(TEXT.encode()),
        json.dumps({"a": [1], "traceEvents": EVENTS, "b": [{"ph": "X"}]}, indent=1).replace("\n", "\r\n").encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
    ],
    ids=["array", "open", "comma", "gzip", "object", "bom", "utf-16"],
)
def test_every_encoding_and_chunk_size_gives_the_same_spans(tmp_path, data, size):
    path = tmp_path / "t.json"
    path.write_bytes(data)
    trace = read(path, chunk_size=size)
    assert names_and_times(trace) == [(f"op {n} }},{{", 10_000 * n, 10_000 * n + 5000) for n in range(60)]
    assert not trace.raw.problems
    assert trace.raw.arguments(int(trace.raw.spans.events[59])) == EVENTS[59]["args"]
    assert len(tbdesk.load(tmp_path).spans()) == 60
    session = Session([TraceReader(chunk_size=size)])
    session.open([str(tmp_path)])
    (file,) = traces_in(session.finish()).values()
    assert names_and_times(read_trace(session, file).trace) == names_and_times(trace)


def test_a_truncated_file_keeps_every_complete_event_and_is_reported(tmp_path):
    text = json.dumps({"traceEvents": [span("op", n, 1) for n in range(9)]})
    for end in range(text.index("}") + 1, len(text) - 2):
        path = tmp_path / "t.json"
        path.write_text(text[:end])
        trace = read(path)
        assert len(trace.starts) == text[:end].count("}")
        assert "is cut off" in trace.raw.problems[0]


def test_only_the_invalid_events_are_skipped(tmp_path):
    bad = ['{"ph": "X", oops}', json.dumps(span("late", "soon", 1)), json.dumps(span(["list"], 1, 1)), "7"]
    good = [json.dumps(span("good", n, 1, args={"loss": float("nan")})) for n in range(5)]
    alternating = [event for pair in zip(good[:4], bad, strict=True) for event in pair]
    (tmp_path / "t.json").write_text("[" + ",".join([*alternating, good[4]]) + "]")
    logs = tbdesk.load(tmp_path)
    assert list(logs.spans().name) == ["good"] * 5
    assert len(logs.problems) == 4


@pytest.mark.parametrize("source", [XPLANE, *DATA.glob("traces/recorded/*.gz")], ids=["xplane", "chrome"])
def test_random_damage_never_raises(tmp_path, source):
    rng = random.Random(0)
    readable_count = 0
    whole = source.read_bytes() if source == XPLANE else gzip.decompress(source.read_bytes())[:40_000]
    for _ in range(40):
        data = bytearray(whole)
        for _ in range(5):
            data[rng.randrange(len(data))] = rng.randrange(256)
        path = tmp_path / source.name.removesuffix(".gz")
        path.write_bytes(data)
        try:
            trace = read(path)
        except TraceError:
            continue
        json.dumps(summary(trace), allow_nan=False)
        *_, threads = busy_series(trace)
        if threads:
            readable_count += 1
    assert readable_count > 20


def test_begins_ends_counters_instants_and_flows(tmp_path):
    def event(phase, ts, name="", tid="main", **more):
        return {"ph": phase, "name": name, "ts": ts, "pid": "p", "tid": tid, **more}

    trace = read(
        written(
            tmp_path,
            [
                event("B", 0, "outer"),
                event("B", 2, "inner"),
                event("s", 3, id="x"),
                event("E", 5),
                event("E", 9),
                event("B", 6, "open", "other"),
                event("f", 7, tid="other", id="x"),
                event("i", 12, "mark"),
                *(event("C", ts, "queue", args={"size": ts * 2}) for ts in (4, 1)),
            ],
        )
    )
    assert names_and_times(trace) == [
        ("outer", 0, 9000),
        ("inner", 2000, 5000),
        ("mark", 12000, 12000),
        ("open", 6000, 12000),
    ]
    assert list(trace.self_times[:2]) == [6000, 3000]
    assert (arrows_of(trace, 1), arrows_of(trace, 0)) == ([(1, 3)], [])
    assert [list(column) for column in trace.raw.counters["queue"]["size"]] == [[1000, 4000], [2, 8]]
    assert "has no end event" in trace.raw.problems[0]


def test_huge_time_stamps_keep_their_nanoseconds(tmp_path):
    text = json.dumps([span("a", "A", 0.001), span("b", "B", 0.002)])
    (tmp_path / "t.json").write_text(text.replace('"A"', "1798172498749861.501").replace('"B"', "1798172498749861.503"))
    spans = tbdesk.load(tmp_path).spans()
    assert (list(spans.unix_ns), list(spans.dur_us)) == ([1798172498749861501, 1798172498749861503], [0.001, 0.002])


def test_spans_on_one_row_never_overlap():
    assert list(nest(np.array([0, 5, 6, 20]), np.array([10, 15, 8, 30]))[1]) == [0, 1, 2, 0]
    rng = np.random.default_rng(0)
    for _ in range(300):
        starts, lengths = rng.integers(0, 40, 8), rng.integers(1, 12, 8)
        order = np.lexsort((-lengths, starts))
        starts, ends = starts[order], (starts + lengths)[order]
        rows = nest(starts, ends)[1]
        assert all((starts[rows == row][1:] >= ends[rows == row][:-1]).all() for row in rows)


def test_a_step_on_a_gpu_is_split_and_its_queue_counted(tmp_path):
    trace = read(written(tmp_path, GPU_STEP))
    assert (steps_of(trace).parts / 1000).tolist() == [[40, 30, 0, 5, 25]]
    assert verdict_of(trace).bottleneck == "input"
    delays, waiting = (by_device["GPU 0"] for by_device in queue_series(trace))
    assert (list(delays.values), list(waiting.values)) == ([8, 25], [0, 1, 2, 1, 0, 0])
    assert list(busy_series(trace)[0]) == ["GPU 0 (35%)"]


def test_the_line_of_delays_breaks_at_a_pause_but_not_at_a_long_kernel(tmp_path):
    events = []
    for number, start in enumerate((10, 12, 14, 16, 100, 102, 104, 300, 302)):
        events += [
            span("cudaLaunchKernel", start - 2, 1, "cuda_runtime", args={"correlation": number}),
            span("gemm", start, 83 if start == 16 else 1, "kernel", 0, 7, args={"correlation": number}),
        ]
    charts = TRACE_SECTIONS["device-queue"][0]("", read(written(tmp_path, events))).charts
    (layer,) = finish(charts["From launch to start (µs)"](ChartView())).layers
    line = next(layer.shapes(make_frame(Scale(0, 0.4, False, 0, 400), Scale(0, 2, False, 100, 0), 1, False)))
    assert line.x[~line.joined].round().tolist() == [96, 294]  # Times count from the first launch, at 8 µs.


def test_other_json_is_not_taken_for_a_trace(tmp_path):
    for name, value in {"a": {"note": "traceEvents"}, "b": [{"ph": 7.1, "ts": 3}], "c": []}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(value))
    written(tmp_path, GPU_STEP, "deep/w.json")
    logs = tbdesk.load(tmp_path)
    assert (set(logs.spans().trace), list(logs.problems)) == ({"deep/w.json"}, [])


def test_a_gpu_plane_links_kernels_to_their_launches(tmp_path):
    def plane(name, lines):
        names = [{"key": 1, "value": {"name": b"gemm"}}, {"key": 2, "value": {"name": b"MemcpyH2D"}}]
        encoded = [
            classes["Line"](name=line_name, events=events).SerializeToString() for line_name, events in lines.items()
        ]
        stats = [{"key": 5, "value": {"name": b"correlation_id"}}]
        data = classes["Plane"](name=name, lines=encoded, events=names, stat_names=stats).SerializeToString()
        return bytes([0x0A, len(data) & 0x7F | 0x80, len(data) >> 7]) + data

    def event(kind, start, length):
        return {
            "kind": kind,
            "offset": start * 10**6,
            "duration": length * 10**6,
            "stats": [{"kind": 5, "whole": kind}],
        }

    classes = xspace.message_classes()
    device = {b"Stream #7": [event(1, 9, 4), event(2, 20, 3)], b"XLA Ops": [{"kind": 1, "duration": 9000}]}
    path = tmp_path / "a.xplane.pb"
    path.write_bytes(plane(b"/host:CPU", {b"main": [event(1, 1, 2)]}) + plane(b"/device:GPU:0", device))
    actual = summary(read(path))
    assert (actual["kernel_total_us"], actual["memcpy_total_us"], actual["queue_delay"]["max_us"]) == (4, 3, 6)


def test_both_files_that_jax_writes_agree():
    first, second = (summary(read(path)) for path in DATA.glob("traces/jax/host.*"))
    assert [(facts["bottleneck"], len(facts["steps"])) for facts in (first, second)] == [("compute", 4)] * 2
    assert_contains(first["step_parts"], second["step_parts"])


def test_only_the_events_with_absurd_times_are_skipped(tmp_path):
    trace = read(written(tmp_path, [span("a", 1.7e308, 1), span("b", -1.7e308, 1), span("c", 5, 1)]))
    assert len(trace.raw.spans.starts) == 1 and "2 events" in trace.raw.problems[0]
