import random

import pytest

from tbdesk.features.traces.summary import summary
from tests.support.traces import names_of, read, span, written


def event(phase, ts, name="load", pid=9, tid=9, **identity):
    return {"ph": phase, "cat": "io", "name": name, "pid": pid, "tid": tid, "ts": ts, **(identity or {"id": 1})}


def async_spans(trace):
    spans = [number for number, thread in enumerate(trace.threads) if "async" in trace.raw.threads[thread].name]
    times = (trace.starts[spans] // 1000).tolist(), (trace.ends[spans] // 1000).tolist()
    return sorted(zip(names_of(trace, spans), *times, strict=True))


def test_async_spans_cross_threads_and_have_no_part_in_self_time(tmp_path):
    events = [span("op", 0, 10), event("b", 1), event("n", 3, "half"), event("e", 8, tid=5)]
    trace = read(written(tmp_path, events))
    assert async_spans(trace) == [("half", 3, 3), ("load", 1, 8)]
    assert summary(trace)["top_ops_self"] == [{"name": "op", "count": 1, "self_us": 10}]
    assert trace.raw.notes == trace.raw.problems == []


@pytest.mark.parametrize(
    ("first", "second", "are_apart"),
    [
        ({"id": 1}, {"id": 2}, True),
        ({"id": 1}, {"id": 1, "scope": "other"}, True),
        ({"id2": {"local": "0x1"}}, {"id2": {"local": "0x1"}, "pid": 2}, True),
        ({"id2": {"global": "0x1"}}, {"id2": {"global": "0x1"}, "pid": 2}, False),
        ({"id": 1}, {"id": 1, "name": "save"}, True),
        ({"id": 1}, {"id": 1}, False),
    ],
)
def test_an_end_closes_the_latest_begin_with_its_id_and_name(tmp_path, first, second, are_apart):
    events = [event("b", 0, **first), event("b", 1, **second), event("e", 5, **first), event("e", 9, **second)]
    times = [(start, end) for _, start, end in async_spans(read(written(tmp_path, events)))]
    assert times == ([(0, 5), (1, 9)] if are_apart else [(0, 9), (1, 5)])


def test_missing_ends_and_begins_are_reported(tmp_path):
    events = [span("op", 0, 20), event("b", 1), event("b", 2, "inner"), event("e", 3, ""), event("e", 4, id=7)]
    trace = read(written(tmp_path, events))
    assert async_spans(trace) == [("inner", 2, 3), ("load", 1, 20)]
    assert trace.raw.problems == [
        "1 async span has no end event and is extended to the end of the trace",
        "1 async end event has no matching begin event",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_events_give_their_spans_in_chunks_of_any_size(tmp_path, seed):
    chance = random.Random(seed)
    starts = [0, *chance.choices(range(500), k=80)]
    spans = [(f"job{start % 3}", start, start + chance.randrange(1, 99)) for start in starts]
    events = [
        event(phase, ts, name, tid=chance.randrange(4), id=number)
        for number, (name, *times) in enumerate(spans)
        for phase, ts in zip("be", times, strict=True)
    ]
    chance.shuffle(events)
    trace = read(written(tmp_path, events), chunk_size=chance.randrange(200, 3000))
    assert async_spans(trace) == sorted(spans)
    assert all((row.starts[1:] >= row.ends[:-1]).all() for row in trace.rows)
