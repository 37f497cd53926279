import json
import os
import pickle
import random
from collections import Counter

import pytest

import tbdesk as api
from tbdesk import cli
from tbdesk.features.jobs.formats.snapshots.plain_pickle import PlainPickle
from tbdesk.model.pausing import finish
from tests.support.jobs import notes_of, only, read, written
from tests.support.memory_snapshots import Allocator, write_failed_training
from tests.support.places import DATA

SAMPLE = DATA / "memory_snapshot"
START = b"\x80\x04}\x8c\x08segments"


def printed(capsys, *arguments):
    assert cli.run(list(map(str, arguments))) == 0
    return capsys.readouterr().out


def test_the_commands_give_the_answers_of_the_sample(capsys):
    expected = json.loads((SAMPLE / "expected.json").read_text())
    for entry in (
        json.loads(printed(capsys, "trace", SAMPLE, "--json")),
        json.loads(printed(capsys, "jobs", SAMPLE / "snapshot.pickle", "--json")),
        json.loads(printed(capsys, "info", SAMPLE, "--json"))["memory"]["snapshot.pickle"],
    ):
        assert entry["memory"] == expected["json"]["memory"]
        assert entry["devices"]["1:0"].items() >= expected["detail"].items()
    assert "The line that holds the most is loss.py:37: 400 MiB (51%)" in printed(capsys, "jobs", SAMPLE)
    logs = api.load(SAMPLE)
    assert logs.memory_at_peak().set_index("source")["bytes"].to_dict() == expected["detail"]["live_at_peak"]
    assert (logs.memory()["bytes"].max(), logs.memory()["reserved"].iloc[-1]) == (822040639, 845152256)


@pytest.mark.parametrize("seed", range(8))
def test_levels_and_lines_are_those_of_the_allocator(tmp_path, seed):
    rng, allocator = random.Random(seed), Allocator(device=seed % 3)
    first_entry, live, states = rng.randrange(60), [], []
    for _ in range(150):
        if live and rng.random() < 0.45:
            allocator.free(live.pop(rng.randrange(len(live)))[0])
        elif rng.random() < 0.05:
            allocator.empty_cache()
        else:
            source = rng.choice([None, ("a.py", 1, "f"), ("a.py", 2, "f"), ("b.py", 1, "g")])
            block = allocator.allocate(rng.randrange(1, 10**6), source)
            label = f"{source[0]}:{source[1]}" if source else "no line of your code"
            live.append((block, label if len(allocator.entries) > first_entry else "before the recording"))
        if len(allocator.entries) >= first_entry:
            states.append(sum((Counter({label: block["requested_size"]}) for block, label in live), Counter()))
    data = pickle.dumps(allocator.snapshot(first_entry), 2 + seed % 4)
    (history,) = only(written(tmp_path, data, "rank0.pkl").parent).devices
    assert list(zip(history.allocated, history.reserved, strict=True)) == allocator.levels[first_entry:]
    assert {share.label: share.size for share in history.at_peak} == max(states, key=Counter.total)
    assert history.device == allocator.device


def test_running_out_of_memory_is_said_and_drawn(tmp_path, capsys, app):
    path = write_failed_training(tmp_path / "oom.pickle")
    sentence = "GPU 0 ran out of memory on a request for 3.75 GiB (loss.py:37), with 11.44 GiB allocated"
    assert sentence in printed(capsys, "info", path)
    (event,) = json.loads(printed(capsys, "trace", path, "--json"))["devices"]["1:0"]["out_of_memory"]
    assert (event["requested_bytes"], event["device_free_bytes"]) == (3840 << 20, 900 << 20)
    app.drop(tmp_path)
    panel = app.window.active_panel()
    assert panel is app.panel("memory") and panel.verdict.headline.text().startswith(sentence)
    layers = panel.grid.charts["Memory of GPU 0"].figure.layers
    assert [layer.label for layer in layers] == ["Allocated", "Reserved", "Peak 11.63 GiB", "Out of memory"]
    bars = panel.grid.charts["Source lines that hold the peak of GPU 0"]
    app.hover(bars, app.at(bars, 1e9, 1))
    assert panel.grid.readout.table[0][0] == "model.py:58" and ["Function", "attention"] in panel.grid.readout.table


def test_snapshots_without_times_or_history(tmp_path):
    allocator = Allocator()
    allocator.allocate(1000, ("a.py", 3, "f"))
    for entry in allocator.entries:
        del entry["time_us"]
    (history,) = only(written(tmp_path, pickle.dumps(allocator.snapshot()), "old")).devices
    assert (history.seconds, history.peak) == (None, 1000)
    path = written(tmp_path, pickle.dumps({"segments": allocator.segments}), "state")
    assert [share[:2] for share in only(path).devices[0].at_peak] == [("a.py:3", 1000)]
    assert "has no history" in notes_of(path)
    assert cli.run(["plot", str(tmp_path / "old"), str(path), "-o", str(tmp_path / "a.svg")]) == 0
    assert "Entry of the history" in (tmp_path / "a.svg").read_text()


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_global_is_refused_and_never_called(tmp_path, protocol):
    data = pickle.dumps({"segments": [], "more": MakesAFolder(tmp_path / "made")}, protocol)
    (problem,) = read(written(tmp_path, data, "snapshot.pickle").parent)[1]
    assert "refused, because it asks for the global" in problem and "mkdir”" in problem
    assert not (tmp_path / "made").exists()


def shared_many_times():
    block = {"state": "active_allocated", "requested_size": 1}
    return pickle.dumps({"segments": [{"total_size": 1, "blocks": [block] * 3000}] * 3000})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (START + b"]r\xff\xff\xff\x7fs.", "damaged"),
        (START + b"\x8e" + b"\xff" * 7 + b"\x7fs", "cut off"),
        (START + b"\x82\x01.", "asks for a global"),
        (shared_many_times(), "repeats its parts"),
        ((SAMPLE / "snapshot.pickle").read_bytes()[:5000], "cut off at byte 5,000"),
        (pickle.dumps([1, 2]), "not a memory snapshot"),
        (pickle.dumps({"segments": [1], "device_traces": [[{"action": "alloc"}]]}), "1 of its entries could not"),
    ],
    ids=range(7),
)
def test_a_bad_pickle_gets_a_message(tmp_path, data, message):
    assert message in read(written(tmp_path, data, "a.pickle"))[1][-1]


def test_nested_keys_are_never_hashed(tmp_path):
    doubling = b")\x94" + b"".join(b"h%c\x86\x94" % level for level in range(100))
    assert only(written(tmp_path, START + b"]s" + doubling + b"\x85" * 50_000 + b"Ns.", "a.pickle")).devices == ()


def test_other_pickles_in_a_folder_are_left_alone(tmp_path):
    written(tmp_path, pickle.dumps({"weights": MakesAFolder("x")}), "network-snapshot-000.pkl")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.pkl")
    parts, problems = read(tmp_path)
    assert parts == [] and not any("pkl" in problem for problem in problems)


@pytest.mark.parametrize("seed", range(8))
def test_plain_data_is_read_as_python_reads_it(seed):
    rng, made = random.Random(seed), []

    def value(depth):
        if made and depth <= 3 and rng.random() < 0.2:
            return [rng.choice(made) for _ in range(rng.choice([1, 2, 30]))]
        if depth > 3:
            return rng.choice([None, True, 7, 300, -5, 2**40, -(2**70), 0.5, "é" * rng.randrange(300)])
        items = [value(depth + 1) for _ in range(rng.randrange(6))]
        container = rng.choice([items, tuple(items), {f"k{index}": item for index, item in enumerate(items)}])
        if depth == 3:
            made.append(container)
        return container

    data = [value(0) for _ in range(20)]
    assert finish(PlainPickle(pickle.dumps(data, 2 + seed % 4)).load()) == json.loads(json.dumps(data))
