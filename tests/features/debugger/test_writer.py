import importlib.util
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tbdesk import writers
from tbdesk.demo.debug_dump import write_dump
from tbdesk.features.debugger.summary import summary
from tests.support.dumps import DUMPS, history_at, trace
from tests.support.places import ROOT


def events(folder, suffix):
    (path,) = folder.glob(f"tfdbg_events.*.{suffix}")
    return [writers.DebugEvent.FromString(payload) for payload in writers.RecordReader(path)]


def traced_op_names(folder):
    return [event.graph_execution_trace.op_name for event in events(folder, "graph_execution_traces")]


def test_a_new_dump_has_six_files_and_its_metadata(tmp_path):
    with writers.DebugEventsWriter(str(tmp_path / "new"), "abc") as writer:
        assert (writer.dump_root, len(list((tmp_path / "new").iterdir()))) == (str(tmp_path / "new"), 6)
        (event,) = events(tmp_path / "new", "metadata")
        assert (event.debug_metadata.tfdbg_run_id, event.debug_metadata.file_version) == ("abc", "debug.Event:1")
        with pytest.raises(TypeError, match="SourceFile"):
            writer.WriteSourceFile(trace("a"))
    with pytest.raises(ValueError, match="empty"):
        writers.DebugEventsWriter("", "abc")


@pytest.mark.parametrize(("size", "kept"), [(2, "cdgh"), (0, "abcdefgh"), (-1, "abcdefgh")])
def test_the_buffer_keeps_the_latest_of_each_flush(tmp_path, size, kept):
    with writers.DebugEventsWriter(tmp_path, "abc", circular_buffer_size=size) as writer:
        for name in "abcdefgh":
            writer.WriteGraphExecutionTrace(trace(name))
            if name == "d":
                writer.FlushNonExecutionFiles()
                assert size <= 0 or traced_op_names(tmp_path) == []
                writer.FlushExecutionFiles()
    assert "".join(traced_op_names(tmp_path)) == kept


def test_an_event_without_a_time_gets_the_time_of_the_call(tmp_path):
    with writers.DebugEventsWriter(tmp_path, "abc") as writer:
        before = time.time()
        writer.WriteExecution(writers.Execution())
        after = time.time()
        writer.WriteExecution(writers.DebugEvent(wall_time=5, execution={"op_type": "Old"}))
    first, second = events(tmp_path, "execution")
    assert (before <= first.wall_time <= after, first.WhichOneof("what"), second.wall_time) == (True, "execution", 5)


def test_threads_and_writers_on_one_root_share_the_files(tmp_path):
    def work(number):
        writer = writers.DebugEventsWriter(tmp_path if number % 2 else f"{tmp_path}/.", f"run{number}", 0)
        for index in range(300):
            writer.WriteGraphExecutionTrace(trace(f"{number}.{index}"))
            if not index % 100:
                writer.FlushExecutionFiles()
        return writer, writer.RegisterDeviceAndGetId(f"device {number % 2}")

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(work, range(6)))
    results[0][0].Close()
    results[1][0].WriteGraphExecutionTrace(trace("late"))
    results[1][0].Close()
    assert len(set(traced_op_names(tmp_path))) == 1801
    assert sorted(number for _, number in results) == [1, 1, 1, 2, 2, 2] and len(events(tmp_path, "graphs")) == 2
    writers.DebugEventsWriter(tmp_path, "another").Close()
    assert len(list(tmp_path.iterdir())) == 12


def test_the_buffer_is_written_at_exit(tmp_path):
    code = "import sys; from tbdesk.writers import *; DebugEventsWriter(sys.argv[1], 'a').WriteExecution(Execution())"
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    assert len(events(tmp_path, "execution")) == 1


def test_our_messages_serialise_to_the_same_bytes_as_tensorflows():
    payloads = [payload for path in (DUMPS / "full_tensor").glob("tfdbg*") for payload in writers.RecordReader(path)]
    for payload in payloads:
        event = writers.DebugEvent.FromString(payload)
        event.DiscardUnknownFields()
        assert event.SerializeToString() == payload
    assert len(payloads) > 200


def test_the_demo_dump_has_a_bad_tensor_and_replaces_an_earlier_demo(tmp_path):
    write_dump(tmp_path)
    write_dump(tmp_path)
    first = summary(history_at(tmp_path))["first_non_finite"]
    assert (first["op_type"], first["function"], len(list(tmp_path.iterdir()))) == ("Exp", "softmax", 6)


def test_tensorflow_reads_what_we_write(tmp_path):
    python = os.environ.get("TBDESK_TENSORFLOW_PYTHON")
    if not python and importlib.util.find_spec("tensorflow"):
        python = sys.executable
    if not python:
        pytest.skip("TensorFlow is not installed; `make test-all` gives it an environment")
    command = [python, "-m", "tests.features.debugger.with_tensorflow", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stdout.split()[-1:]) == (0, ["agreed"]), done.stderr
