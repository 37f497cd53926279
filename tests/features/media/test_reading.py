"""Reading media: checked against what TensorBoard reads, and with logs from real writers."""

import hashlib
import io
import json
import math
import struct
import wave
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tensorboardX import SummaryWriter

import tbdesk
from tbdesk.features.media.analysis.distributions import Distributions
from tbdesk.features.media.analysis.histograms import cumulative
from tbdesk.features.media.analysis.pr_curves import pr_curve
from tbdesk.features.media.analysis.texts import difference
from tbdesk.formats.clips import sound_in
from tbdesk.formats.events import media
from tbdesk.formats.events.graphs import graph_at
from tbdesk.formats.events.keras_models import keras_graph
from tbdesk.model.graph import GraphEdge
from tbdesk.model.media import Histogram, MediaError
from tbdesk.model.run import Kind
from tbdesk.runs.tracks import tracks
from tests.support import wire
from tests.support.commands import tbdesk as command
from tests.support.media import histogram, image, png, text
from tests.support.places import DATA, SAMPLES, needs_samples
from tests.support.reading import only_run, snapshot_of

CASES = [
    *(pytest.param(DATA / name, id=name) for name in ("keras_fit", "tf2_summary", "torch_all")),
    *(
        pytest.param(SAMPLES / name, id=name, marks=needs_samples)
        for name in ("events/tbx_all", "events/tf1", "events/training")
    ),
    *(
        pytest.param(SAMPLES / "events-public" / name, id=name, marks=needs_samples)
        for name in ("lightning_energy", "tf1_dqn", "tf1_many_files")
    ),
]


def digest(data):
    return hashlib.sha256(data).hexdigest()


def check_last_value(kind, point, last):
    if kind == "histogram":
        lefts, rights, counts, _ = media.histogram_at(point)
        assert counts.sum() == pytest.approx(last["total"])
        if last["total"]:
            assert (len(counts), lefts[0], rights[-1]) == pytest.approx((last["buckets"], last["min"], last["max"]))
    elif kind == "image":
        assert [digest(clip.data) for clip in media.images_at(point)] == [sample["sha256"] for sample in last]
    elif kind == "audio":
        sounds = [(digest(clip.data), sound_in(clip.data)) for clip in media.sounds_at(point)]
        assert [(sha256, rate, *samples.shape) for sha256, (rate, samples) in sounds] == [
            (clip["sha256"], clip["sample_rate"], clip["frames"], clip["channels"]) for clip in last
        ]
    elif kind == "pr_curve":
        assert media.pr_curve_at(point)[4:].tolist() == [last["precision"], last["recall"]]
    else:
        array = media.tensor_at(point).array
        assert (list(array.shape), array.ravel().tolist()) == (last["shape"], last.get("strings", last.get("values")))


@pytest.mark.parametrize("folder", CASES)
def test_every_writer_reads_as_in_tensorboard(folder):
    expected = json.loads((folder / "expected.json").read_text())["runs"]
    checked = 0
    for run in snapshot_of(folder).runs:
        for tag, reference in expected[run.name]["tags"].items():
            if reference["kind"] in ("histogram", "image", "audio", "pr_curve", "text", "tensor"):
                kind = Kind(reference["kind"])
                points = [point for track in tracks(run, kind) for point in track.points() if point.tag == tag]
                assert reference["count_rust_preempt"] <= len(points) <= reference["count"]
                last_point = [point for point in points if point.step == reference["last_step"]][-1]
                check_last_value(reference["kind"], last_point, reference["last"])
                checked += 1
        reference = expected[run.name]["graph"]
        if reference and reference["nodes"]:
            kind = Kind.GRAPH if reference["source"] == "graph_def" else Kind.META_GRAPH
            (track,) = tracks(run, kind)
            nodes = graph_at(list(track.points())[-1], kind).nodes.values()
            assert Counter(node.op for node in nodes if not node.name.startswith("(functions)")) == reference["ops"]
            assert sum(len(node.details()) for node in nodes)
            checked += 1
    assert checked


def test_mindspore_histograms_images_and_tensors_are_read():
    logs = tbdesk.load(DATA / "mindspore")
    assert set(logs.histograms().step) == {10, 20} and (logs.histograms().right >= logs.histograms().left).all()
    assert [Image.open(io.BytesIO(data)).format for data in logs.images().data] == ["PNG"] * 2
    (track,) = tracks(only_run(DATA / "mindspore"), Kind.TENSOR)
    assert media.tensor_at(track.point(0)).array.size > 1 and logs.problems == []


def test_a_functions_graph_and_its_caller():
    run = only_run(DATA / "tf2_summary")
    graph = graph_at(tracks(run, Kind.GRAPH)[0].point(0), Kind.GRAPH)
    (call,) = (node for node in graph.nodes.values() if node.op == "PartitionedCall")
    assert [link.name in graph for link in graph.links(call.name)[0]] == [True] * len(call.inputs)
    assert call.inputs[-1].startswith("(functions)/")
    assert graph.links(call.inputs[-1])[1] == [GraphEdge(call.name, False)]
    assert graph_at(tracks(run, Kind.RUN_METADATA)[0].point(0), Kind.RUN_METADATA).nodes


@pytest.mark.parametrize(
    "inbound",
    [
        lambda *names: [[[name, 0, 0, {}] for name in names]],
        lambda *names: [
            {"args": [[{"config": {"shape": [None, 1, 2], "keras_history": [name, 0, 0]}} for name in names]]}
        ],
    ],
    ids=["keras 2", "keras 3"],
)
def test_a_functional_keras_model(inbound):
    def layer(name, kind, *sources, **config):
        return {"class_name": kind, "config": {"name": name, **config}, "inbound_nodes": inbound(*sources)}

    inner = [{"class_name": "Dense", "config": {"name": name, "units": 4}} for name in "pq"]
    model = layer(
        "m",
        "Functional",
        layers=[layer("x", "Input"), layer("s", "Sequential", "x", layers=inner), layer("a", "Add", "x", "s")],
    )
    graph = keras_graph(json.dumps(model).encode())
    assert {name: node.inputs for name, node in graph.nodes.items()} == {
        "m/x": (),
        "m/s/p": ("m/x",),
        "m/s/q": ("m/s/p",),
        "m/a": ("m/x", "m/s"),
    }
    assert graph.links("m/s") == ([GraphEdge("m/x", False)], [GraphEdge("m/a", False)])
    assert graph.nodes["m/s/p"].details() == [("units", "4")]


@given(
    st.lists(st.tuples(st.floats(0, 9), st.floats(0, 3), st.integers(1, 999)), min_size=1, max_size=9),
    st.floats(-1e6, 1e6),
    st.integers(1, 99),
)
def test_rebinning_conserves_counts(buckets, start, size):
    widths, gaps, counts = np.array(buckets).T
    edges = start + np.cumsum(np.column_stack([gaps, widths]).ravel())
    rebinned = cumulative(Histogram(edges[::2], edges[1::2], counts)).rebinned(
        np.linspace(edges[0], edges[-1] + 1e-6, size + 1)
    )
    assert rebinned.sum() == pytest.approx(counts.sum()) and rebinned.min() > -1e-6


def test_buckets_are_split_by_overlap():
    counts = cumulative(Histogram(np.array([0.0, 2, 4]), np.array([2.0, 2, 8]), np.array([10.0, 5, 85])))
    assert counts.rebinned(np.array([0.0, 1, 3, 6, 8])).tolist() == [5, 10, 42.5, 42.5]
    assert counts.percentiles()[[0, 1, -1]].tolist() == [0, 1, 8]


@pytest.mark.parametrize(
    ("edge", "cause"),
    [
        (math.nan, "NaN or infinite buckets"),
        (math.inf, "NaN or infinite buckets"),
        (1e38, "extreme values"),
        (900, "extreme values"),
    ],
)
@pytest.mark.parametrize("before", [1, 5])
def test_one_outlier_histogram_is_flagged(tmp_path, edge, cause, before):
    wire.write(tmp_path, b"".join(histogram(step, 1 + step / 9) for step in range(before)) + histogram(7, edge))
    data = Distributions(tracks(only_run(tmp_path), Kind.HISTOGRAM)[0])
    assert (data.flagged, data.steps.tolist()) == ({7: cause}, list(range(before)))


def test_a_scale_that_really_grows_is_not_flagged(tmp_path):
    wire.write(tmp_path, b"".join(histogram(step, edge) for step, edge in enumerate([0, 1e-9, 1, 2, 3, 30, 300])))
    assert Distributions(tracks(only_run(tmp_path), Kind.HISTOGRAM)[0]).flagged == {}


def test_a_late_divergence_is_shown_and_not_flagged(tmp_path):
    wire.write(tmp_path, b"".join(histogram(step, edge) for step, edge in enumerate([1] * 9 + [400] * 3 + [1e38])))
    assert list(Distributions(tracks(only_run(tmp_path), Kind.HISTOGRAM)[0]).flagged) == [12]


def test_the_area_under_a_logged_pr_curve(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        writer.add_pr_curve("pr", np.array([1, 0, 1, 0]), np.array([0.9, 0.65, 0.4, 0.15]), num_thresholds=11)
    curve = pr_curve(media.pr_curve_at(tracks(only_run(tmp_path), Kind.PR_CURVE)[0].point(0)))
    assert curve.area == pytest.approx(0.5 * 1 + 0.5 * (1 / 2 + 2 / 3) / 2)
    assert (curve.thresholds[0], curve.counts[:, 0].round().tolist()) == (0.9, [1, 0, 2, 1])


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_wav_of_each_depth(width):
    half = 1 << (8 * width - 2)
    offset = 128 if width == 1 else 0  # 8-bit samples are unsigned.
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((2, width, 8000, 0, "NONE", ""))
        writer.writeframes(b"".join((n + offset).to_bytes(width, "little", signed=width > 1) for n in (half, -half)))
    assert sound_in(file.getvalue()).samples.tolist() == [[0.5, -0.5]]
    with pytest.raises(MediaError, match="damaged"):
        sound_in(file.getvalue()[:30])


def test_a_restart_replaces_only_the_steps_that_it_logged_again(tmp_path):
    wire.write(tmp_path, b"".join(wire.scalar(step) + text(step, "old") for step in range(5)))
    again = wire.scalars([2, 3], since=wire.START + 99) + text(2, "new", time=wire.START + 99)
    wire.write(tmp_path, again, "events.out.tfevents.2.host")
    assert list(tbdesk.load(tmp_path).text().text) == ["old", "old", "new", "old", "old"]


def test_tables_of_text():
    frame = tbdesk.load(DATA / "tf2_summary").text(tags="table").query("step == 2")
    assert list(zip(frame.row, frame.column, frame.text, strict=True)) == [
        (0, 0, "k"),
        (0, 1, "v"),
        (1, 0, "lr"),
        (1, 1, "2"),
    ]


def test_the_diff_of_two_texts():
    assert difference("a\nb\nc", "a\nB\nc") == [(" ", "a"), ("-", "b"), ("+", "B"), (" ", "c")]
    assert difference("x\n" * 9999 + "a", "x\n" * 9999 + "b")[-2:] == [("-", "a"), ("+", "b")]


def test_an_oversized_tensor_and_a_changed_file_are_refused(tmp_path):
    huge = wire.summary(0, wire.value("t", wire.tensor(1, b"\x2d" + struct.pack("<f", 1), (10**9, 10**9))))
    path = wire.write(tmp_path, huge + image(1, png()))
    logs = tbdesk.load(tmp_path)
    with pytest.raises(MediaError, match="over 16,777,216 elements"):
        media.tensor_at(tracks(only_run(tmp_path), Kind.TENSOR)[0].point(0))
    path.write_bytes(wire.flipped(path.read_bytes(), len(huge) + 60))
    assert logs.images().empty and "the file has changed since it was read" in logs.problems[0].message


def test_exported_images_have_safe_names_and_their_original_bytes(tmp_path):
    tags = {"../../up": png("red"), "A": png("green"), "a": png("blue"), "CON": png("white"), "=x": b"<svg/>"}
    wire.write(
        tmp_path / "logs" / "r", b"".join(image(3, data, tag) for tag, data in tags.items()) + image(3, png(), "A")
    )
    out = tmp_path / "out"
    assert command("export", tmp_path / "logs", "--images", out).returncode == 0
    index = pd.read_csv(out / "index.csv")
    assert {
        tag.lstrip("'"): (out / name).read_bytes()
        for name, tag in index.query("sample == 0")[["file", "tag"]].to_numpy()
    } == tags
    assert (
        len({name.casefold() for name in index.file})
        == 6
        == len([path for path in tmp_path.rglob("0*") if out in path.parents])
    )
    assert {"r/up/00000003-0.png", "r/x/00000003-0.bin", "r/CON_/00000003-0.png"} <= set(index.file)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["histograms", "--step", 1], "Step 1 highlighted"),
        (["histograms", "--histograms", "heat-map"], "larger share"),
        (["histograms", "--histograms", "bands"], "the median"),
        (["images", "--tags", "clip"], "4 frames"),
        (["text", "--step", 1], "step 1"),
        (["audio"], "8,000 Hz"),
        (["pr-curves"], "area 0."),
        (["tensors"], "Mean"),
        (["graphs", "--node", "output"], "Sequential"),
    ],
)
def test_plot(tmp_path, flags, words):
    done = command("plot", DATA / "torch_all", "-o", tmp_path / "x.svg", "--panel", *flags)
    assert (done.returncode, done.stderr) == (0, "") and words in (tmp_path / "x.svg").read_text()


def test_the_three_tags_of_a_mesh_are_listed_as_one():
    summary = {line.label: line.detail for line in snapshot_of(DATA / "torch_all").sources[0].summary}
    assert summary["Meshes"] == "1 tag"


def test_exported_samples_keep_their_numbers_after_an_unreadable_record(tmp_path):
    unreadable = wire.summary(0, wire.value("img", wire.tensor(7, wire.field(8, b"4"), (3,)), "images"))
    readable = wire.summary(
        0,
        wire.value(
            "img", wire.tensor(7, b"".join(wire.field(8, part) for part in (b"4", b"2", png())), (3,)), "images"
        ),
    )
    wire.write(tmp_path / "run", readable + unreadable + readable)
    assert command("export", tmp_path / "run", "--images", tmp_path / "out").returncode == 0
    assert sorted(path.name for path in (tmp_path / "out").rglob("*.png")) == ["00000000-0.png", "00000000-2.png"]
