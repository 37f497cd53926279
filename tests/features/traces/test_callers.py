import numpy as np
import pytest

from tbdesk.features.traces.analysis.callers import cause_of, users_frame
from tbdesk.features.traces.analysis.flows import arrows_of
from tests.support.places import DATA
from tests.support.traces import FORWARD_AND_BACKWARD, flow, names_of, read, span, span_named, written

STACK = ["torch/nn/modules/linear.py(116): forward", "model.py(21): forward", "train.py(40): main"]


@pytest.fixture
def trace(tmp_path):
    return read(written(tmp_path, FORWARD_AND_BACKWARD))


def test_a_kernel_has_the_operators_and_frames_around_its_launch(trace):
    callers, forward, _ = cause_of(trace, span_named(trace, "forward_gemm"))
    assert names_of(trace, callers.operators) == ["aten::addmm", "aten::linear"]
    assert names_of(trace, callers.frames) == STACK
    assert names_of(trace, [users_frame(trace, callers.frames)]) == ["model.py(21): forward"]
    assert forward is None


@pytest.mark.parametrize(("kernel", "operator"), [("backward_gemm", "aten::mm"), ("bias_sum", "aten::sum")])
def test_a_backward_kernel_has_the_stack_of_its_forward_operator(trace, kernel, operator):
    callers, forward, forward_callers = cause_of(trace, span_named(trace, kernel))
    assert names_of(trace, [callers.operators[0], forward]) == [operator, "aten::addmm"]
    assert (callers.frames, names_of(trace, forward_callers.frames)) == ([], STACK)


def test_a_kernel_without_a_launch_has_no_callers(trace):
    assert cause_of(trace, span_named(trace, "ncclDevKernel_AllReduce")) == (([], [], []), None, ([], [], []))


def test_the_forward_operator_has_the_sequence_number_that_pytorch_gave_the_backward_one():
    trace = read(DATA / "traces/recorded/worker.pt.trace.json.gz")

    def sequence_number(number):
        return trace.raw.arguments(int(trace.raw.spans.events[number]))["Sequence number"]

    is_backward = np.array([name.endswith("Backward0") for name in trace.names])
    backward = np.flatnonzero(is_backward[trace.name_codes]).tolist()
    forward = [cause_of(trace, number).forward for number in backward]
    assert len(backward) > 20 and all(name.startswith("aten::") for name in names_of(trace, forward))
    assert list(map(sequence_number, forward)) == list(map(sequence_number, backward))


def arrows(tmp_path, flows, name):
    spans = [span("a", 0, 10), span("b", 20, 10, tid=2), span("c", 40, 10, tid=2), span("d", 60, 10)]
    trace = read(written(tmp_path, spans + flows))
    return [tuple(names_of(trace, pair)) for pair in arrows_of(trace, span_named(trace, name))]


def test_a_flow_ends_at_the_next_span_unless_it_asks_for_the_one_around_it(tmp_path):
    start = flow("s", 5, cat="x")
    to_next, to_enclosing = [start, flow("f", 25, cat="x", tid=2)], [start, flow("f", 25, cat="x", tid=2, bp="e")]
    assert [arrows(tmp_path, to_next, name) for name in "abc"] == [[("a", "c")], [], [("a", "c")]]
    assert [arrows(tmp_path, to_enclosing, name) for name in "abc"] == [[("a", "b")], [("a", "b")], []]


def test_a_flow_passes_through_its_steps_and_its_id_may_be_used_again(tmp_path):
    steps = [flow("s", 5), flow("t", 25, tid=2), flow("f", 45, tid=2, bp="e")]
    assert arrows(tmp_path, steps, "b") == [("a", "b"), ("b", "c")]
    twice = [flow("s", 5), flow("f", 25, tid=2, bp="e"), flow("s", 45, tid=2), flow("f", 65, bp="e")]
    assert [arrows(tmp_path, twice, name) for name in "bc"] == [[("a", "b")], [("c", "d")]]


def test_a_real_backward_operator_leads_to_the_function_of_its_forward_operator():
    trace = read(DATA / "trace_stacks/worker.pt.trace.json.gz")
    for operator, function in (("aten::_softmax_backward_data", "attention"), ("aten::mm", "train_step")):
        frames = cause_of(trace, span_named(trace, operator)).forward_callers.frames
        (line,) = names_of(trace, [users_frame(trace, frames)])
        assert line.startswith("record_stacks.py(") and line.endswith(f"): {function}")
