import codecs
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tbdesk
from tbdesk import cli
from tbdesk.charts.limits import x_scale
from tbdesk.features.profiles.analysis.bottleneck import Diagnosis
from tbdesk.features.profiles.figures.building import ShownDevice
from tbdesk.features.profiles.figures.panels import PROFILE_PANELS, empty_message
from tbdesk.features.profiles.figures.tree import op_cards
from tbdesk.features.profiles.options import ProfileOptions
from tbdesk.features.profiles.tables import op_summaries, queue_summary, summary
from tbdesk.formats import array_json
from tbdesk.model.pausing import finish
from tbdesk.workspace.charts import ChartView
from tests.support.places import SAMPLES, needs_samples
from tests.support.profiles import CPU, PIPELINE, RECORDED, TEXT, copy_of, edit_json, only_device


@pytest.fixture
def folder(tmp_path):
    return copy_of("slow-first-map", tmp_path)


def summaries(device):
    return summary(device), queue_summary(device), op_summaries(device)


@needs_samples
@pytest.mark.parametrize(
    "case", sorted(SAMPLES.glob("minddata/*/expected.json")) or [SAMPLES], ids=lambda path: path.parent.name
)
def test_the_shared_samples(case, capsys, default_kernel):
    for number, expected in json.loads(case.read_text())["devices"].items():
        assert cli.run(["profile", str(case.parent), "--device_id", number, "--json", "--strict"]) == 0
        result = json.loads(capsys.readouterr().out)
        pairs = [(result[key], expected[key]) for key in ("summary", "queue")]
        pairs += zip(result["ops"], expected["ops"], strict=True)
        for actual, wanted in pairs:
            assert {key: actual[key] for key in wanted} == pytest.approx(wanted)
        if expected["made_slow"] == "op":
            (slow,) = [op for op in result["ops"] if op["bottleneck"]]
            assert slow["id"] == expected["made_slow_op_id"]
            assert slow["id"] is not None or slow["position"] == 6
        elif expected["made_slow"] or "mnist" in case.parent.name:
            assert result["bottleneck"] == (expected["made_slow"] or "none")


@pytest.mark.parametrize(
    ("case", "code", "words"),
    [
        ("slow-first-map", "Map(id=3)", "limited by the CPU"),
        ("slow-last-map", "Map(id=1)", "Each of its 2 workers"),
        ("slow-batch", "Batch(id=0)", "waiting, not computing"),
        ("slow-before-shuffle", "Map(id=2)", "waiting, not computing"),
        ("slow-source", "Generator(id=3)", "it is a data source"),
        ("slow-first-of-concat", "Map(id=2)", "its output queue is empty"),
        ("slow-second-of-concat", "Map(id=3)", "its output queue is empty"),
        ("slow-two-maps", "Map(id=1)", "its output queue is empty"),
        ("slow-consumer", "consumer", "training loop"),
        ("even", "none", "balanced"),
    ],
)
def test_the_verdict_on_runs_that_were_slowed_on_purpose(case, code, words):
    verdict = Diagnosis(only_device(RECORDED / case)[0]).verdict
    assert (verdict.code, words in verdict.sentence) == (code, True)


@pytest.mark.parametrize("fault", ["none", "no CPU file", "no text file", "cut text file"])
def test_sampling_that_goes_on_after_the_work_does_not_dilute_the_verdict(folder, fault):
    def add_idle_tail(document):
        for op in document["op_info"]:
            op["metrics"]["output_queue"]["size"] += [0] * 2000

    edit_json(folder / PIPELINE, add_idle_tail)
    if fault.startswith("no "):
        (folder / (CPU if "CPU" in fault else TEXT)).unlink()
    elif fault != "none":
        (folder / TEXT).write_bytes((folder / TEXT).read_bytes()[:150])
    assert Diagnosis(only_device(folder)[0]).verdict.code == "Map(id=3)"


def test_a_few_samples_are_too_short_to_judge(folder):
    def shorten(document):
        for op in document["op_info"]:
            del op["metrics"]["output_queue"]["size"][5:]

    edit_json(folder / PIPELINE, shorten)
    assert Diagnosis(only_device(folder)[0]).verdict.headline == "The profile is too short to judge"


def test_the_hosts_doubled_readings_and_the_real_time_stamps(folder):
    raw = json.loads((folder / CPU).read_text())
    stamps, frame = np.array(raw["time_stamp"]), tbdesk.load(folder).cpu()
    host = frame[(frame["scope"] == "host") & (frame["unit"] == "% of host")].pivot(
        index="time", columns="metric", values="value"
    )
    assert host["idle"].tolist() == raw["device_info"]["idle_utilization"][2 : 2 * len(stamps) : 2]
    assert host["user"].count() == (len(stamps) - 1) // 2
    assert host.dropna().sum(axis=1).median() == pytest.approx(100, abs=3)
    assert np.diff(host.index) == pytest.approx(np.diff(stamps[1:]) / 1000)
    queue = tbdesk.load(folder).queues().query("op_id == 0")
    assert np.diff(queue["time"])[: len(stamps) - 1] == pytest.approx(np.diff(stamps)[: len(queue) - 1] / 1000)


def test_throughput_comes_from_the_stamps_not_from_the_wait():
    device, _ = only_device(RECORDED / "slow-consumer")
    assert np.nanmean(device.batches.batch_ms) < 2
    assert np.median(Diagnosis(device).timeline.throughput[1]) == pytest.approx(1 / 0.03, rel=0.15)


def test_a_burst_of_batches_causes_no_spike_in_the_throughput():
    rates = Diagnosis(only_device(RECORDED / "slow-second-of-concat")[0]).timeline.throughput[1]
    assert rates.max() < 6 * np.median(rates)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("\n" + text.replace("\n", "  \n\n").replace(" ", "\t")).encode(),
        lambda text: text.rstrip().encode(),
    ],
    ids=["BOM and CRLF", "UTF-16", "CR", "tabs and blank lines", "no last line end"],
)
def test_other_encodings_and_line_endings(folder, change):
    clean = summaries(only_device(folder)[0])
    for name in (TEXT, PIPELINE, CPU):
        text = (folder / name).read_text()
        (folder / name).unlink()
        (folder / name.upper()).write_bytes(change(text if name == TEXT else json.dumps(json.loads(text), indent=1)))
    device, problems = only_device(folder)
    assert (summaries(device), problems) == (clean, [])


def test_bad_lines_are_listed_and_the_rest_is_read(tmp_path):
    lines = [
        "kind,extra,batch,value,stamp",
        "0,2,1,7,100",
        "1,16,1,3,100",
        "0,2,2,oops,110",
        "1,16,2,4.0,110",
        "1,16,3,5,1",
    ]
    (tmp_path / TEXT).write_text("\n".join(lines))
    device, problems = only_device(tmp_path)
    assert [message.split(",")[0] for message in problems] == [
        "line 1 is not 5 whole numbers",
        "line 4 is not 5 whole numbers",
        "line 6 is cut off",
    ]
    np.testing.assert_equal(
        [device.batches.stamps, device.batches.batch_ms, device.batches.depth], [[100, 110], [7, np.nan], [3, 4]]
    )


@pytest.mark.parametrize("name", [TEXT, PIPELINE, CPU])
@pytest.mark.parametrize("kept_fraction", [None, 0, 0.5])
def test_a_missing_or_truncated_file_affects_only_its_own_charts(folder, name, kept_fraction):
    data = (folder / name).read_bytes()
    if kept_fraction is None:
        (folder / name).unlink()
    else:
        (folder / name).write_bytes(data[: int(len(data) * kept_fraction)].rstrip(b"\n")[:-1])
    device, problems = only_device(folder)
    shown = ShownDevice(Diagnosis(device), [], ProfileOptions())
    empty_messages = [empty_message(key, device) for key, panel in PROFILE_PANELS.items() if not panel.charts(shown)]
    if name == TEXT and kept_fraction:  # The first half of a text file is still readable.
        assert empty_messages == []
    else:
        (message,) = empty_messages
        assert name in message
    assert len(problems) == (0 if kept_fraction is None else 1)


def test_one_file_opens_the_other_files_of_its_device_only(tmp_path):
    copy_of("slow-batch", tmp_path / "deep", device=12)
    copy_of("even", tmp_path / "deep", device=3)
    device, _ = only_device(tmp_path / "deep" / PIPELINE.replace("0", "12"))
    assert (device.id, len(device.files)) == (12, 3)
    assert tbdesk.load(tmp_path).batches().groupby(["profile", "device"]).size().to_dict() == {
        ("deep", 3): 100,
        ("deep", 12): 70,
    }


def test_the_device_queue_file_is_preferred_to_the_iterator_file(folder):
    (folder / "device_queue_profiling_0.txt").write_text("1 64 1 3\n")
    assert only_device(folder)[0].batches.capacity.tolist() == [64]


def test_a_cycle_of_ops_is_broken_and_listed(folder):
    edit_json(folder / PIPELINE, lambda document: document["op_info"][-1].update(children=[0, 77]))
    device, problems = only_device(folder)
    assert (summary(device)["pipeline"].count("->"), len(problems)) == (4, 2)


def test_a_null_in_a_series_of_decimals_is_only_a_gap(folder):
    edit_json(folder / CPU, lambda document: document["process_memory_info"]["rss_mbytes"].__setitem__(3, None))
    device, problems = only_device(folder)
    assert (np.flatnonzero(np.isnan(device.cpu.memory["rss"].values)).tolist(), problems) == ([3], [])


def mutated(rng, value):
    if rng.random() < 0.03:
        return rng.choice([None, "x", [], {}, -1, 0, 1e300, float("nan"), True, [[1]], [1, "a"], [5], [0] * 300, 2**70])
    if isinstance(value, dict):
        return {key: mutated(rng, item) for key, item in value.items() if rng.random() > 0.02}
    return [mutated(rng, item) for item in value] if isinstance(value, list) and isinstance(value[0], dict) else value


def test_any_mutation_gives_data_or_a_message(tmp_path):
    for seed in range(150):
        rng = random.Random(seed)
        folder = copy_of("slow-first-of-concat", tmp_path)
        for name in (PIPELINE, CPU):
            (folder / name).write_text(json.dumps(mutated(rng, json.loads((folder / name).read_text()))))
        lines = (folder / TEXT).read_text().splitlines()
        (folder / TEXT).write_text(
            "\n".join(rng.choices(lines, k=rng.choice([1, 3, 50]))) if seed % 2 else "\n".join(lines)
        )
        device, problems = only_device(folder)
        assert not [message for message in problems if "error in tbdesk" in message], seed
        json.dumps(summaries(device), allow_nan=False)
        diagnosis = Diagnosis(device)
        op_cards(diagnosis)
        shown = ShownDevice(diagnosis, [diagnosis], ProfileOptions(stacked=seed % 3 == 0, stride=1 + seed % 2))
        for make in [make for panel in PROFILE_PANELS.values() for make in panel.charts(shown).values()]:
            x_scale(finish(make(ChartView())), ChartView())


NUMBERS = st.lists(st.integers(-5, 2**50) | st.floats(-1e9, 1e9) | st.integers(0, 9)).map(lambda values: values * 60)
LEAVES = NUMBERS | st.text('[]1,"\\a') | st.just("[" + "1," * 300 + "1]") | st.none()


@given(
    st.recursive(
        LEAVES,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("[1"), inner, max_size=3),
        max_leaves=6,
    ),
    st.sampled_from([7, 300, 1 << 20]),
)
def test_json_with_arrays_reads_as_json_does(document, size):
    text = json.dumps(document).encode()
    pieces = (text[start : start + size] for start in range(0, len(text), size))
    assert json.loads(json.dumps(finish(array_json.load(pieces)), default=np.ndarray.tolist)) == document


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"[" * 100_000, "nested"),
        (b'{"a": [1, 2', "cut off"),
        (b'{"a": 1,}', "not valid JSON"),
        (b"[0," * 3_000_000 + b"]", "16 MiB"),
    ],
    ids=["deep", "cut", "invalid", "structure"],
)
def test_bad_json_says_why(text, words):
    with pytest.raises(array_json.BadJson, match=words):
        finish(array_json.load(text[start : start + 2**20] for start in range(0, len(text), 2**20)))
