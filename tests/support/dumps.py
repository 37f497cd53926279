import struct

from tbdesk import writers
from tbdesk.features.debugger.analysis.history import dumps_in, history_of
from tests.support.places import DATA
from tests.support.reading import snapshot_of

DUMPS = DATA / "tfdbg"


def history_at(path):
    (dump,) = dumps_in(snapshot_of(path))
    return history_of(dump)


def health(nan=0):
    """Returns the CONCISE_HEALTH vector of a tensor with four elements."""
    return {"dtype": 2, "tensor_shape": {"dim": [{"size": 5}]}, "tensor_content": struct.pack("<5d", 1, 4, 0, 0, nan)}


def trace(op, nan=0, graph="g"):
    return writers.GraphExecutionTrace(
        tfdbg_context_id=graph, op_name=op, tensor_debug_mode=3, tensor_proto=health(nan)
    )


def declare(writer, graph="g", **inputs_by_op):
    writer.WriteDebuggedGraph(writers.DebuggedGraph(graph_id=graph, graph_name=graph))
    for name, inputs in inputs_by_op.items():
        op = writers.GraphOpCreation(
            op_type=name.title(), op_name=name, graph_id=graph, input_names=[f"{source}:0" for source in inputs]
        )
        writer.WriteGraphOpCreation(op)
