"""Stack frames with their files, and which of them are the user's own."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from tbdesk.features.debugger.model import FileSet, SourceFile

_FRAMEWORK = re.compile(
    r"/(?:tensorflow(?:_core)?/(?:python|_api|compiler|lite)|(?:tf_)?keras/src)/|-packages/(?:tensorflow|(?:tf_)?keras|absl)\w*/"
    r"|(?:^|/)<frozen |/__autograph_generated_file[^/]*$"
)
_INSTALLED = re.compile(r"/(?:site|dist)-packages/")
_STANDARD = re.compile(r"/lib(?:64)?/python[23]\.?\d*/|(?:/Python\d*|conda\d?|/envs/[^/]+)/Lib/", re.IGNORECASE)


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
        return (
            f"{self.file_name or '(undeclared file)'}:{self.line}, in {self.function}"
            if self.line is not None
            else self.function
        )


def owner_of(path: str) -> CodeOwner:
    path = path.replace("\\", "/")
    if _FRAMEWORK.search(path):
        return CodeOwner.FRAMEWORK
    return (
        CodeOwner.PACKAGE
        if _INSTALLED.search(path)
        else CodeOwner.FRAMEWORK
        if _STANDARD.search(path)
        else CodeOwner.USER
    )


def calls_of(sets: Sequence[FileSet], stack: Sequence[str]) -> list[StackCall]:
    """Innermost first."""

    def call(frame_id: str) -> StackCall:
        for one in sets:
            if one.stack_frames and (frame := one.stack_frames.get(frame_id)):
                file = one.source_files.by_index.get(frame.file_index) if one.source_files else None
                return StackCall(frame.function, frame.line, file, owner_of(file.path) if file else CodeOwner.UNKNOWN)
        return StackCall("(undeclared frame)", None, None, CodeOwner.UNKNOWN)

    return [call(frame_id) for frame_id in reversed(stack)]


def most_useful(calls: Sequence[StackCall]) -> StackCall | None:
    """The innermost of the user's own. A program that was installed as a package is the next best."""
    return min(calls, key=lambda call: (call.owner, not (call.file and call.file.lines)), default=None)
