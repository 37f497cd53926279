"""Compares tbdesk with TensorFlow, so it must be run by a Python that has TensorFlow.

It checks TensorFlow's reader on our dumps, TensorFlow's messages in our writer, and our reader on TensorFlow's dumps.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import debug_event_pb2 as tf_messages
from tensorflow.python.debug.lib.debug_events_monitors import InfNanMonitor
from tensorflow.python.debug.lib.debug_events_reader import DebugDataReader

from tbdesk import writers
from tbdesk.demo.debug_dump import write_dump
from tbdesk.features.debugger.analysis.contents import debug_tensor
from tbdesk.features.debugger.summary import summary
from tests.support.dumps import history_at

folder = Path(sys.argv[1])


def assert_readers_agree(path):
    history = history_at(path)
    ours = summary(history)
    with DebugDataReader(str(path)) as reader:
        reader.update()
        # The monitor is attached after the update, because an update with a monitor never ends on full tensors.
        monitor = InfNanMonitor(reader, limit=0)
        for index, execution in enumerate(reader.executions()):
            monitor.on_execution(index, execution)
        for index, trace in enumerate(reader.graph_execution_traces()):
            monitor.on_graph_execution_trace(index, trace)
        assert len(monitor.alerts()) == sum(ours["non_finite"].values()) > 0
        assert len(reader.executions(digest=True)) == ours["counts"]["executions"]
        traces = reader.graph_execution_traces()
        assert [record.op_type for record in traces] == [
            history.site(at).op_type for at in history.positions_of(history.parts[0])
        ]
        first = ours["first_non_finite_graph"]
        op = reader.graph_by_id(traces[first["index"]].graph_id).get_op_creation_digest(first["op_name"])
        assert (first["path"], first["line"], first["function"]) in reader.read_graph_op_creation_stack_trace(op)[1]
        host = reader.source_file_list()[0][0]
        assert reader.source_lines(host, first["path"])[first["line"] - 1].strip() == first["source_line"]
        if ours["tensor_debug_mode"] == "FULL_TENSOR":
            value = reader.graph_execution_trace_to_tensor_value(traces[first["index"]])
            np.testing.assert_array_equal(
                value, debug_tensor(history, int(history.positions_of(history.parts[0])[first["index"]]))
            )
    return first


write_dump(folder / "demo")
assert_readers_agree(folder / "demo")

writer = writers.DebugEventsWriter(str(folder / "messages"), "run", circular_buffer_size=2)
writer.WriteSourceFile(tf_messages.SourceFile(file_path="a.py", lines=["x"]))
writer.WriteStackFrameWithId(tf_messages.StackFrameWithId(id="f"))
writer.WriteDebuggedGraph(tf_messages.DebuggedGraph(graph_id="g"))
writer.WriteGraphOpCreation(tf_messages.GraphOpCreation(op_type="Foo", op_name="foo", graph_id="g"))
for number in range(5):
    writer.WriteExecution(tf_messages.Execution(op_type=f"Op{number}"))
    writer.WriteGraphExecutionTrace(tf_messages.GraphExecutionTrace(tfdbg_context_id="g", op_name="foo"))
writer.RegisterDeviceAndGetId("cpu")
writer.Close()
with DebugDataReader(writer.dump_root) as reader:
    reader.update()
    assert [record.op_type for record in reader.executions()] == ["Op3", "Op4"]
    assert [record.op_type for record in reader.graph_execution_traces()] == ["Foo"] * 2
    assert (reader.tfdbg_run_id(), reader.device_name_map()) == ("run", {1: "cpu"})

for mode in ("FULL_HEALTH", "FULL_TENSOR"):
    tf.debugging.experimental.enable_dump_debug_info(str(folder / mode), mode, -1)

    @tf.function
    def count_down(x):
        total = tf.zeros(())
        for _ in tf.range(4):
            x, total = x - 1, total + tf.reduce_sum(tf.math.log(x))
        return total

    count_down(tf.constant([2.0, 9.0]))
    tf.debugging.experimental.disable_dump_debug_info()
    first = assert_readers_agree(folder / mode)  # This dump also contains TensorFlow's source files.
    assert (first["op_type"], first["file"]) == ("Log", "with_tensorflow.py"), first
print("agreed")
