"""Resolves stack frames to their files, and tells the user's code from library code."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from tbdesk.features.debugger.model import FileSet, SourceFile

_FRAMEWORK = re.compile(
    r"/(?:tensorflow(?:_core)?/(?:python|_api|compiler|lite)|(?:tf_)?keras/src)/|-packages/(?:tensorflow|(?:tf_)?keras|absl)\w*/"
    r"|(?:^|/)<frozen |/__autograph_generated_file[^/]*$"
)
_INSTALLED_PACKAGE = re.compile(r"/(?:site|dist)-packages/")
_STANDARD_LIBRARY = re.compile(r"/lib(?:64)?/python[23]\.?\d*/|(?:/Python\d*|conda\d?|/envs/[^/]+)/Lib/", re.IGNORECASE)


class CodeOwner(IntEnum):
    USER = 0
    PACKAGE = 1
    FRAMEWORK = 2
    """TensorFlow, Keras, or Python itself."""
    UNKNOWN = 3


class StackCall(NamedTuple):
    function: str
    line: int | None
    file: SourceFile | None
    owner: CodeOwner

    @property
    def file_name(self) -> str | None:
        return re.split(r"[/\\]", self.file.path)[-1] if self.file else None

    @property
    def text(self) -> str:
        if self.line is None:
            return self.function
        return f"{self.file_name or '(undeclared file)'}:{self.line}, in {self.function}"


def owner_of(path: str) -> CodeOwner:
    path = path.replace("\\", "/")
    if _FRAMEWORK.search(path):
        return CodeOwner.FRAMEWORK
    if _INSTALLED_PACKAGE.search(path):
        return CodeOwner.PACKAGE
    if _STANDARD_LIBRARY.search(path):
        return CodeOwner.FRAMEWORK
    return CodeOwner.USER


def calls_of(sets: Sequence[FileSet], stack: Sequence[str]) -> list[StackCall]:
    """Returns the calls of a stack, innermost first."""

    def call(frame_id: str) -> StackCall:
        for file_set in sets:
            if file_set.stack_frames and (frame := file_set.stack_frames.get(frame_id)):
                file = file_set.source_files.by_index.get(frame.file_index) if file_set.source_files else None
                return StackCall(frame.function, frame.line, file, owner_of(file.path) if file else CodeOwner.UNKNOWN)
        return StackCall("(undeclared frame)", None, None, CodeOwner.UNKNOWN)

    return [call(frame_id) for frame_id in reversed(stack)]


def most_useful_call(calls: Sequence[StackCall]) -> StackCall | None:
    """Returns the innermost call in the user's code. Next best is a package, which may be the user's program."""
    return min(calls, key=lambda call: (call.owner, not (call.file and call.file.lines)), default=None)
