"""The fields of the messages in a dump."""

from tbdesk.features.debugger.model import TensorDebugMode
from tbdesk.formats.events.schema import EVENTS
from tbdesk.formats.messages import Enums, Schema

DEBUG: Schema = {
    "DebugEvent": {
        1: "double wall_time",
        2: "int64 step",
        3: "oneof:what DebugMetadata debug_metadata",
        4: "oneof:what SourceFile source_file",
        6: "oneof:what StackFrameWithId stack_frame_with_id",
        7: "oneof:what GraphOpCreation graph_op_creation",
        8: "oneof:what DebuggedGraph debugged_graph",
        9: "oneof:what Execution execution",
        10: "oneof:what GraphExecutionTrace graph_execution_trace",
        11: "oneof:what string graph_id",
        12: "oneof:what DebuggedDevice debugged_device",
    },
    "DebugMetadata": {1: "string tensorflow_version", 2: "string file_version", 3: "string tfdbg_run_id"},
    "SourceFile": {1: "string file_path", 2: "string host_name", 3: "repeated string lines"},
    "StackFrameWithId": {1: "string id", 2: "FileLineCol file_line_col"},
    "FileLineCol": {  # As in TensorFlow, a field that is set is written even if it is zero.
        number: f"oneof:_{field.split()[1]} {field}"
        for number, field in enumerate(("int32 file_index", "int32 line", "int32 col", "string func", "string code"), 1)
    },
    "CodeLocation": {1: "string host_name", 2: "repeated string stack_frame_ids"},
    "DebuggedGraph": {
        1: "string graph_id",
        2: "string graph_name",
        3: "repeated string instrumented_ops",
        4: "bytes original_graph_def",
        5: "bytes instrumented_graph_def",
        6: "string outer_context_id",
    },
    "GraphOpCreation": {
        1: "string op_type",
        2: "string op_name",
        3: "string graph_name",
        4: "string graph_id",
        5: "string device_name",
        6: "repeated string input_names",
        7: "int32 num_outputs",
        8: "CodeLocation code_location",
        9: "repeated int32 output_tensor_ids",
    },
    "DebuggedDevice": {1: "string device_name", 2: "int32 device_id"},
    "Execution": {
        1: "string op_type",
        2: "int32 num_outputs",
        3: "string graph_id",
        4: "repeated int64 input_tensor_ids",
        5: "repeated int64 output_tensor_ids",
        6: "TensorDebugMode tensor_debug_mode",
        7: "repeated TensorProto tensor_protos",
        8: "CodeLocation code_location",
        9: "repeated int32 output_tensor_device_ids",
    },
    "GraphExecutionTrace": {
        1: "string tfdbg_context_id",
        2: "string op_name",
        3: "int32 output_slot",
        4: "TensorDebugMode tensor_debug_mode",
        5: "TensorProto tensor_proto",
        6: "string device_name",
    },
    **{name: fields for name, fields in EVENTS.items() if name.startswith("Tensor")},
}
DEBUG_ENUMS: Enums = {"TensorDebugMode": {mode.name: mode.value for mode in TensorDebugMode}}
