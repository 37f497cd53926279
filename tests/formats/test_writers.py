"""Our writers against TensorBoard's reader."""

import errno
import io
import multiprocessing
import pickle
import re
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import tensorboardX.record_writer
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto import event_pb2
from tensorboard.plugins.hparams import metadata as hparams_metadata

import tbdesk
from tbdesk.writers import Event, EventFileWriter, RecordReader, RecordWriter, Summary, SummaryWriter
from tests.support import wire
from tests.support.systems import needs_resource_limits, not_on_windows

PAYLOADS = [b"hello", b"", bytes(range(256)) * 5000]


def tensorboard(folder):
    return EventAccumulator(str(folder), {"scalars": 0, "images": 0, "histograms": 0}).Reload()


def raw_records(folder):
    (path,) = folder.glob("*tfevents*")
    return list(RawEventFileLoader(str(path)).Load())


def run_script(code, *arguments, **options):
    command = [sys.executable, "-c", f"import sys\nfrom tbdesk.writers import *\n{code}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


def test_records_are_byte_for_byte_those_of_tensorboardx(tmp_path):
    theirs, buffer = tensorboardX.record_writer.RecordWriter(str(tmp_path / "theirs")), io.BytesIO()
    with RecordWriter(tmp_path / "ours") as ours:
        for payload in PAYLOADS:
            for writer in (theirs, ours, RecordWriter(buffer)):
                writer.write(payload)
    theirs.close()
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes() == buffer.getvalue()
    assert list(RecordReader(tmp_path / "theirs")) == PAYLOADS


def test_the_record_reader_resumes_and_lists_damage(tmp_path):
    path = wire.write(tmp_path, wire.record(b"a") + wire.record(b"b") + wire.record(b"c")[:14])
    reader = RecordReader(path)
    assert next(iter(reader)) == b"a"
    assert (list(reader), list(reader), reader.problems) == ([b"b"], [], [])
    wire.append(path, wire.record(b"c")[14:] + b"some garbage here" + wire.record(b"d"))
    assert (list(reader), len(reader.problems), reader.restarts) == ([b"c", b"d"], 1, 0)
    path.write_bytes(wire.record(b"new"))
    assert (list(reader), reader.restarts) == ([b"new"], 1)


def test_the_version_record_is_there_at_once(tmp_path):
    with EventFileWriter(tmp_path / "new") as writer:
        assert writer.get_logdir() == str(tmp_path / "new")
        (record,) = raw_records(tmp_path / "new")
    assert event_pb2.Event.FromString(record).file_version == "brain.Event:2"


def test_events_of_either_kind_are_stored_exactly(tmp_path):
    theirs = event_pb2.Event.FromString(b"\x10\x03\xf8\x07\x01")  # With an unknown field and no wall time.
    ours = Event(step=4, summary=Summary(value=[Summary.Value(tag="a", simple_value=0.5)]))
    with EventFileWriter(tmp_path) as writer:
        writer.add_event(theirs)
        writer.add_event(pickle.loads(pickle.dumps(ours)))
        with pytest.raises(TypeError):
            writer.add_event(Summary())
    same = event_pb2.Event(step=4, summary={"value": [{"tag": "a", "simple_value": 0.5}]})
    assert raw_records(tmp_path)[1:] == [b"\x10\x03\xf8\x07\x01", same.SerializeToString()]
    with pytest.raises(ValueError, match="closed"):
        writer.add_event(ours)


def test_the_writer_flushes_in_the_background(tmp_path):
    with SummaryWriter(tmp_path, flush_secs=0.02) as writer:
        for expected in (2, 3):
            writer.add_scalar("a", 1)
            deadline = time.monotonic() + 30
            while len(raw_records(tmp_path)) < expected and time.monotonic() < deadline:
                time.sleep(0.01)
            assert len(raw_records(tmp_path)) == expected


@needs_resource_limits
def test_a_full_disk_is_raised_and_nothing_is_lost_once_there_is_room(tmp_path):
    code = """
import resource, signal, time
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
writer = SummaryWriter(sys.argv[1], flush_secs=0.01)
resource.setrlimit(resource.RLIMIT_FSIZE, (150, -1))
try:
    for step in range(3000):
        writer.add_scalar("a", step, step)
        time.sleep(0.01)
except OSError as error:
    print(error.errno, step)
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
writer.close()
"""
    number, last = map(int, run_script(code, tmp_path).stdout.split())
    assert number == errno.EFBIG
    assert [point.step for point in tensorboard(tmp_path).Scalars("a")] == list(range(last + 1))


def test_defaults_flush_at_exit_and_no_heavy_imports(tmp_path):
    heavy = "{'PySide6', 'pandas', 'numpy', 'tensorflow', 'tensorboard'}"
    code = f"SummaryWriter(flush_secs=999).add_scalar('a', 2.5); print({heavy} & set(sys.modules))"
    assert run_script(code, cwd=tmp_path).stdout == "set()\n"
    (run,) = (tmp_path / "runs").iterdir()
    assert re.fullmatch(r"\w{3}\d\d_\d\d-\d\d-\d\d_.+", run.name)
    assert [(point.step, point.value) for point in tensorboard(run).Scalars("a")] == [(0, 2.5)]


def test_scalars(tmp_path):
    with SummaryWriter(tmp_path / "run") as writer:
        writer.add_scalar("a b", np.array([1.5]), np.int64(7), walltime=100)
        writer.add_scalars("pair", {"sin": 0, "cos": np.float32(1)}, 3)
        writer.add_scalars("/../..", {"out": 1}, 3)
    (point,) = tensorboard(tmp_path / "run").Scalars("a b")
    assert (point.wall_time, point.step, point.value) == (100, 7, 1.5)
    assert tensorboard(tmp_path / "run/pair/cos").Scalars("pair")[0].value == 1
    assert tbdesk.load(tmp_path).runs == ["run", "run/__/__/out", "run/pair/cos", "run/pair/sin"]


@pytest.mark.parametrize("options", [{}, {"bins": "auto"}, {"bins": 7}, {"bins": [-9, 0, 9]}])
def test_histograms_match_tensorboardx(tmp_path, options):
    values = np.random.default_rng(0).normal(size=1000)
    for name, kind in (("ours", SummaryWriter), ("theirs", tensorboardX.SummaryWriter)):
        with kind(str(tmp_path / name)) as writer:
            writer.add_histogram("h", values, 2, **options)
    ours, theirs = (tensorboard(tmp_path / name).Histograms("h")[0].histogram_value for name in ("ours", "theirs"))
    for part in ("min", "max", "num", "sum", "sum_squares", "bucket", "bucket_limit"):
        assert getattr(ours, part) == pytest.approx(getattr(theirs, part))


def test_histograms_of_awkward_values(tmp_path):
    with SummaryWriter(tmp_path) as writer:
        writer.add_histogram("h", [1, 2, np.nan, np.inf, 1e300], max_bins=5)
        writer.add_histogram("h", [np.nan])
    first, second = (point.histogram_value for point in tensorboard(tmp_path).Histograms("h"))
    assert (first.num, sum(first.bucket), len(first.bucket), len(first.bucket_limit), second.num) == (3, 3, 6, 6, 0)


def test_images(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)
    cases = [
        (pixels.transpose(2, 0, 1), "CHW", pixels),
        (pixels, "HWC", pixels),
        (np.array([[0, 0.5, 1, 7]]), "HW", [[0, 127, 255, 255]]),
        (np.stack([pixels, pixels[::-1]]), "NHWC", np.hstack([pixels, pixels[::-1]])),
    ]
    with SummaryWriter(tmp_path) as writer:
        for step, (array, layout, _) in enumerate(cases):
            writer.add_image("i", array, step, dataformats=layout)
        with pytest.raises(ValueError, match="channels"):
            writer.add_image("i", np.zeros((9, 9, 3)))
    for image, (_, _, expected) in zip(tensorboard(tmp_path).Images("i"), cases, strict=True):
        np.testing.assert_array_equal(Image.open(io.BytesIO(image.encoded_image_string)), expected)
        assert (image.height, image.width) == np.shape(expected)[:2]


def test_text_and_hyperparameters(tmp_path):
    with SummaryWriter(tmp_path) as writer:
        writer.add_text("note", "**héllo**", 1)
        writer.add_hparams({"lr": np.float64(0.1), "opt": "sgd", "bias": False, "n": 0}, {"acc": 0.5}, name="trial")
    main, trial = tensorboard(tmp_path), tensorboard(tmp_path / "trial")
    assert main.Tensors("note/text_summary")[0].tensor_proto.string_val == ["**héllo**".encode()]
    assert list(main.PluginTagToContent("text")) == ["note/text_summary"]
    contents = trial.PluginTagToContent("hparams")
    start = hparams_metadata.parse_session_start_info_plugin_data(contents["_hparams_/session_start_info"])
    expected = {"lr": 0.1, "opt": "sgd", "bias": False, "n": 0}
    assert {key: getattr(value, value.WhichOneof("kind")) for key, value in start.hparams.items()} == expected
    experiment = hparams_metadata.parse_experiment_plugin_data(contents["_hparams_/experiment"])
    assert ([info.name.tag for info in experiment.metric_infos], trial.Scalars("acc")[0].value) == (["acc"], 0.5)
    assert tbdesk.load(tmp_path).hparams().loc["trial"].to_dict() == expected


def test_purge_step(tmp_path):
    for purge_step, steps in ((None, range(10)), (5, [5, 6])):
        with SummaryWriter(tmp_path, purge_step=purge_step, filename_suffix=f".{steps[0]}") as writer:
            for step in steps:
                writer.add_scalar("a", step, step)
    assert tbdesk.load(tmp_path).scalars()["step"].tolist() == list(range(7))
    start = event_pb2.Event.FromString(list(RawEventFileLoader(str(next(tmp_path.glob("*.5")))).Load())[1])
    assert (start.step, start.session_log.status) == (5, event_pb2.SessionLog.START)


def log_a_hundred(writer, rank):
    for step in range(100):
        writer.add_scalar("a", 100 * rank + step, step)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", [pytest.param("fork", marks=not_on_windows("Windows has no fork")), "spawn", "thread"]
)
def test_four_threads_or_processes_share_one_writer(tmp_path, method):
    kind = threading.Thread if method == "thread" else multiprocessing.get_context(method).Process
    with SummaryWriter(tmp_path, flush_secs=999) as writer:
        writer.add_scalar("pending", 1)
        children = [kind(target=log_a_hundred, args=(writer, rank)) for rank in range(4)]
        for child in children:
            child.start()
        for child in children:
            child.join()
    assert len(raw_records(tmp_path)) == 402
    assert sorted(point.value for point in tensorboard(tmp_path).Scalars("a")) == list(range(400))


def test_our_messages_load_beside_the_others_on_pure_python_protobuf(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", "python")
    code = (
        "import tensorboardX, tensorboard.compat.proto.event_pb2\nSummaryWriter(sys.argv[1]).add_hparams({'a': 1}, {})"
    )
    run_script(code, tmp_path)
    assert tbdesk.load(tmp_path).hparams()["a"].tolist() == [1]


def log_a_pair(writer, first):
    for step in range(first, first + 10):
        writer.add_scalars("pair", {"a": step}, step)


def test_children_that_log_a_group_share_its_file(tmp_path):
    with SummaryWriter(tmp_path, purge_step=0) as writer, multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.starmap(log_a_pair, [(writer, first) for first in (0, 20, 30, 10)], chunksize=1)
    assert len(raw_records(tmp_path / "pair/a")) == 42
    assert sorted(tbdesk.load(tmp_path).scalars()["step"]) == list(range(40))


@not_on_windows("Windows has no timer signals")
def test_logging_after_close_in_an_exit_handler_and_under_signals(tmp_path):
    code = """
import atexit, signal, sys
atexit.register(lambda: writer.add_scalar("a", 0, 3000, display_name="last"))
from tbdesk.writers import SummaryWriter
writer = SummaryWriter(sys.argv[1], max_queue=1)
writer.close()
signal.signal(signal.SIGALRM, lambda *_: writer.flush())
signal.setitimer(signal.ITIMER_REAL, 1e-4, 1e-4)
for step in range(3000):
    writer.add_scalar("a", 0, step)
    writer.flush()
signal.setitimer(signal.ITIMER_REAL, 0)
"""
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    assert [point.step for point in tensorboard(tmp_path).Scalars("a")] == list(range(3001))
