import json
import random
import shutil

import numpy as np
import pytest

import tbdesk as api
from tbdesk import writers
from tbdesk.features.debugger.analysis import wording
from tbdesk.features.debugger.analysis.contents import debug_tensor
from tbdesk.features.debugger.analysis.findings import findings_of
from tbdesk.features.debugger.analysis.history import dumps_in, history_of
from tbdesk.features.debugger.analysis.links import OriginKind, TensorLinks
from tbdesk.features.debugger.analysis.stacks import CodeOwner, calls_of, owner_of
from tbdesk.features.debugger.summary import summary
from tests.kernel.fuzzing_traces import compare_traces
from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.dumps import DUMPS, declare, health, history_at, trace
from tests.support.places import SAMPLES, needs_samples
from tests.support.reading import follow_until, new_session, snapshot_of


def check_against_expected(case):
    expected = json.loads((case / "expected.json").read_text())
    history = history_at(case)
    actual = json.loads(json.dumps(summary(history), allow_nan=False))
    for key in actual.keys() & expected.keys():
        if isinstance(actual[key], dict):
            actual[key].pop("path", None)
        assert actual[key] == expected[key], (case.name, key)
    assert {"counts", "non_finite", "first_non_finite"} <= actual.keys() & expected.keys()
    assert actual["may_have_dropped"] == (case.name == "buffer_small")
    assert (
        actual["can_show_non_finite"]
        == ("does not record" not in actual["verdict"])
        == (case.name not in ("shape", "no_tensor"))
    )
    traces = api.load(case).traces()[["op_type", "op_name", "output_slot", "graph"]].head(40)
    assert traces.to_numpy().tolist() == [list(row.values())[:4] for row in expected["first_traces"]]
    assert api.load(case).executions()["op_type"].value_counts().to_dict() == expected["execution_op_types"]


@pytest.mark.parametrize("case", sorted(path.name for path in DUMPS.iterdir()))
def test_dumps_read_as_tensorflow_reads_them(case):
    check_against_expected(DUMPS / case)


@needs_samples
def test_every_mode():
    cases = sorted((SAMPLES / "tfdbg2").glob("*/expected.json"))
    assert len(cases) > 10
    for expected in cases:
        check_against_expected(expected.parent)


def test_the_command_reports_the_first_bad_tensor():
    text = tbdesk("debug", DUMPS / "eager_nan").stdout
    for part in (
        "18 eager executions",
        "NaN ×3 from RealDiv",
        "Input Max (eager): finite",
        "line 21, in normalize",
        "0/0",
    ):
        assert part in text
    assert "circular buffer" in tbdesk("debug", DUMPS / "buffer_small").stdout
    assert tbdesk("debug", DUMPS.parent / "resume").returncode == 1


def test_a_folder_is_split_by_run_and_not_by_host(tmp_path):
    for case in ("eager_nan", "two_hosts"):
        shutil.copytree(DUMPS / case, tmp_path / "deep/down", dirs_exist_ok=True)
    wire.write(tmp_path / "deep/down", wire.scalar(0))
    snapshot = snapshot_of(tmp_path)
    assert [(dump.name, len(dump.sets)) for dump in dumps_in(snapshot)] == [
        ("deep/down (run 15a98e70)", 1),
        ("deep/down (run 5685385c)", 2),
    ]
    assert [run.name for run in snapshot.runs] == ["deep/down"]
    actual = json.loads(tbdesk("debug", tmp_path, "--json").stdout)
    assert [dump["file_sets"] for dump in (actual, *actual["other_dumps"])] == [2, 1]
    assert json.loads(tbdesk("debug", tmp_path, "--json", "--run", "15a98e70").stdout)["other_dumps"] == []


def test_opening_one_file_opens_its_whole_dump():
    assert len(history_at(next((DUMPS / "eager_nan").glob("*.graphs")))) == 33


def test_shapes_and_full_tensors():
    shapes = {wording.shape_text(value) for value in history_at(DUMPS / "shape").values}
    assert {"[…, 1, 3, 1, 2, 1, 4]", "[]"} < shapes and any(shape.startswith("[0,") for shape in shapes)
    history = history_at(DUMPS / "full_tensor")
    arrays = {
        wording.dtype_text(history.value(at)): debug_tensor(history, at)
        for at in range(12)
        if history.site(at).op_type in ("Cast", "StringJoin")
    }
    assert arrays["string"].item() == b"demo"
    assert arrays["bfloat16"] == pytest.approx(arrays["float16"], rel=0.01)
    assert np.isneginf(debug_tensor(history, int(history.bad[0]))).sum() == 1


def test_the_origin_is_found_across_functions_and_in_eager_code():
    history = history_at(DUMPS / "eager_nan")
    links = TensorLinks(history)
    for position in history.bad.tolist():
        assert links.origin(position)[:2] == (history.bad[0], OriginKind.FINITE)
    (consumer,) = links.consumers(int(history.bad[0]))
    assert wording.op_text(history.site(consumer.position)) == "score()"


@pytest.mark.parametrize("buffer", [0, 7])
def test_inputs_are_those_of_the_same_run_whichever_was_traced_first(tmp_path, buffer):
    with writers.DebugEventsWriter(tmp_path, "run", buffer) as writer:
        declare(writer, first=[], second=["first"])
        for run in range(5):
            for op in ("second", "first"):
                writer.WriteGraphExecutionTrace(trace(op, run))
    history = history_at(tmp_path)
    links = TensorLinks(history)
    for position in range(len(history) % 2, len(history), 2):
        assert [link.position for link in links.inputs(position)] == [position + 1]
        assert [link.position for link in links.consumers(position + 1)] == [position]
    assert links.origin(len(history) - 2).position == len(history) - 1


def test_a_full_default_buffer_is_a_sign_of_loss(tmp_path):
    for count in (999, 1500):
        with writers.DebugEventsWriter(tmp_path / str(count), "run") as writer:
            declare(writer, op=[])
            for _ in range(count):
                writer.WriteGraphExecutionTrace(trace("op"))
        assert bool(findings_of(history_at(tmp_path / str(count))).loss_evidence) == (count > 1000)


def test_an_output_without_an_entry_does_not_get_the_health_of_another(tmp_path):
    with writers.DebugEventsWriter(tmp_path, "run") as writer:
        outputs = {"num_outputs": 2, "output_tensor_ids": [1, 2], "tensor_debug_mode": 3, "tensor_protos": [health(1)]}
        writer.WriteExecution(writers.Execution(op_type="Pair", **outputs))
        writer.WriteExecution(writers.Execution(op_type="Use", input_tensor_ids=[2]))
    history = history_at(tmp_path)
    assert wording.tensor_text(history, 0) == "Pair (eager, an output)"
    assert [link.position for link in TensorLinks(history).inputs(2)] == [0]


def test_ids_are_resolved_when_they_arrive(tmp_path):
    def op_types(snapshot):
        return [site.op_type for dump in dumps_in(snapshot) for site in history_of(dump).sites]

    session = new_session(following=True)
    writer = writers.DebugEventsWriter(tmp_path, "run")
    session.open([str(tmp_path)])
    assert "flushed" in wording.verdict(history_of(dumps_in(session.finish())[0]))[1]
    writer.WriteGraphExecutionTrace(trace("late", 1))
    writer.FlushExecutionFiles()
    follow_until(session, lambda snapshot: op_types(snapshot) == ["(undeclared op)"])
    declare(writer, late=[])
    writer.Close()
    follow_until(session, lambda snapshot: op_types(snapshot) == ["Late"])


@pytest.mark.parametrize(("offset", "names"), [(20, [None, "b.py"]), (3, [None, None])])
def test_a_lost_source_file_does_not_give_frames_the_wrong_file(tmp_path, offset, names):
    with writers.DebugEventsWriter(tmp_path, "run") as writer:
        for index, name in enumerate("abc"):
            writer.WriteSourceFile(writers.SourceFile(file_path=f"{name}.py"))
            writer.WriteStackFrameWithId(writers.StackFrameWithId(id=name, file_line_col={"file_index": index}))
    path = next(tmp_path.glob("*.source_files"))
    path.write_bytes(wire.flipped(path.read_bytes(), offset))
    assert [call.file_name for call in calls_of(history_at(tmp_path).sets, "ba")] == names


def test_user_code_is_told_from_library_code():
    paths = {
        CodeOwner.USER: ["/home/a/tensorflow/train.py", "C:\\work\\lib\\model.py", "<ipython-input-3>"],
        CodeOwner.PACKAGE: ["/v/lib/python3.11/site-packages/mine/model.py"],
        CodeOwner.FRAMEWORK: [
            "/v/site-packages/keras/a.py",
            "/usr/lib/python3.11/runpy.py",
            "C:\\Python311\\Lib\\runpy.py",
            "/cwd/<frozen runpy>",
        ],
    }
    assert all(owner_of(path) is owner for owner, examples in paths.items() for path in examples)


@pytest.mark.parametrize("seed", range(12))
def test_the_intact_part_of_a_damaged_dump_is_read(tmp_path, seed):
    rng = random.Random(seed)
    shutil.copytree(DUMPS / rng.choice(["full_tensor", "two_hosts", "shape"]), tmp_path, dirs_exist_ok=True)
    for path in sorted(tmp_path.glob("tfdbg*")):
        payloads = [
            wire.flipped(payload, rng.randrange(len(payload)), rng.randrange(8)) if rng.random() < 0.3 else payload
            for payload in writers.RecordReader(path)
        ]
        data = b"".join(map(wire.record, payloads))
        path.write_bytes(data[: rng.randrange(len(data) + 1)] + data[len(data) // 2 :] if rng.random() < 0.3 else data)
    snapshot = snapshot_of(tmp_path)
    assert snapshot.problems and not any("an error in tbdesk" in problem.message for problem in snapshot.problems)
    for history in map(history_of, dumps_in(snapshot)):
        links = TensorLinks(history)
        json.dumps(summary(history), allow_nan=False)
        for position in range(len(history)):
            assert all(link.position is None or link.position < len(history) for link in links.consumers(position))
            assert links.origin(position).position < len(history)
            debug_tensor(history, position)
    assert len(api.load(tmp_path).traces()) == sum(
        len(file_set.graph_execution_traces.times) for dump in dumps_in(snapshot) for file_set in dump.sets
    )


def test_the_kernel_agrees_with_protobuf(tmp_path):
    assert sum(compare_traces(seed, tmp_path) for seed in range(300)) > 2000


def test_the_origin_is_found_through_identity_ops_tapes_and_variables(tmp_path):
    with writers.DebugEventsWriter(tmp_path, "run") as writer:
        graph = {
            "log": [],
            "masked": [],
            "identity": ["log"],
            "mul": ["identity"],
            "handle": [],
            "write": ["handle", "mul"],
        }
        declare(writer, **graph)
        writer.WriteGraphOpCreation(
            writers.GraphOpCreation(op_type="ReadVariableOp", op_name="read", graph_id="g", input_names=["handle:0"])
        )
        for traces, result in (([("read", 0), ("log", 1), ("mul", 1), ("masked", 3)], 1), ([("read", 2)], 2)):
            for op, nan in traces:
                writer.WriteGraphExecutionTrace(trace(op, nan))
            writer.WriteExecution(
                writers.Execution(
                    op_type="__forward_g_7", num_outputs=1, tensor_debug_mode=3, tensor_protos=[health(result)]
                )
            )
    history = history_at(tmp_path)
    links = TensorLinks(history)
    assert wording.op_text(history.site(4)) == "g()"
    assert [links.origin(position).position for position in (2, 4, 5, 6)] == [1] * 4
    assert [link.position for link in links.consumers(1)] == [2]
