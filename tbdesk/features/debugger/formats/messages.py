"""The message classes of dumps, for writing. They serialise to the same bytes as TensorFlow's."""

from typing import Any

from tbdesk.features.debugger.formats.schema import DEBUG, DEBUG_ENUMS
from tbdesk.formats.messages import build_messages

_classes = build_messages("tbdesk_debug", DEBUG, DEBUG_ENUMS)
for _class in _classes.values():
    _class.__module__ = __name__  # This lets pickle find the classes.
CodeLocation: Any = _classes["CodeLocation"]
DebugEvent: Any = _classes["DebugEvent"]
DebuggedDevice: Any = _classes["DebuggedDevice"]
DebuggedGraph: Any = _classes["DebuggedGraph"]
DebugMetadata: Any = _classes["DebugMetadata"]
Execution: Any = _classes["Execution"]
FileLineCol: Any = _classes["FileLineCol"]
GraphExecutionTrace: Any = _classes["GraphExecutionTrace"]
GraphOpCreation: Any = _classes["GraphOpCreation"]
SourceFile: Any = _classes["SourceFile"]
StackFrameWithId: Any = _classes["StackFrameWithId"]
TensorProto: Any = _classes["TensorProto"]
