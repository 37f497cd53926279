"""Parses `projector_config.pbtxt`, and the file `checkpoint` that names a folder's latest checkpoint."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from google.protobuf import text_format

from tbdesk.features.embeddings.formats.pieces import bytes_at
from tbdesk.features.embeddings.model import EmbeddingError, StoredFile
from tbdesk.formats.messages import build_messages
from tbdesk.formats.text import as_text
from tbdesk.model.pausing import Pausable
from tbdesk.model.text import printable

_MAX_SIZE = 8 << 20
_MAX_REPORTED = 20
_MAX_CAUSE_LENGTH = 120
_BLOCK_START = re.compile(r"^(?=embeddings\b)", re.MULTILINE)
_PARSE_ERRORS = text_format.ParseError, RecursionError, ValueError
_SCHEMA = {
    "Sprite": {1: "string image_path", 2: "repeated uint32 single_image_dim"},
    "Entry": {
        1: "string tensor_name",
        2: "string metadata_path",
        3: "string bookmarks_path",
        4: "repeated uint32 tensor_shape",
        5: "Sprite sprite",
        6: "string tensor_path",
    },
    "Config": {1: "string model_checkpoint_path", 2: "repeated Entry embeddings", 3: "string model_checkpoint_dir"},
    "CheckpointState": {1: "string model_checkpoint_path"},
}


@cache
def _messages() -> dict[str, Any]:
    return build_messages("tbdesk.projector", _SCHEMA)


def _text_of(file: StoredFile) -> str:
    if file.status.size > _MAX_SIZE:
        raise EmbeddingError(f"is larger than {_MAX_SIZE >> 20} MiB, which is the limit")
    return as_text(bytes_at(file.path, 0, file.status.size))


def parse_config(file: StoredFile, problems: list[str]) -> Pausable[Any]:
    """Each block is parsed by itself, so that a damaged one does not hide the others."""
    config = _messages()["Config"]()
    first_line = 1
    for block in _BLOCK_START.split(_text_of(file)):
        part = _messages()["Config"]()
        try:
            text_format.Merge(block, part)
        except _PARSE_ERRORS as error:
            if len(problems) < _MAX_REPORTED:
                problems.append(_describe(error, first_line))
            part = _readable_part(block)
        config.MergeFrom(part)
        first_line += block.count("\n")
        yield
    return config


def _readable_part(block: str) -> Any:
    part = _messages()["Config"]()
    try:
        text_format.Merge(block, part, allow_unknown_field=True)
    except _PARSE_ERRORS:
        if part.embeddings and not part.embeddings[-1].tensor_path:
            del part.embeddings[-1]
    return part


def _describe(error: Exception, first_line: int) -> str:
    if not isinstance(error, text_format.ParseError):
        return f"the block at line {first_line:,} is damaged, or nested too deeply"
    cause = re.sub(r"^[0-9: ]*(?:'.*': )?", "", str(error)).replace("tbdesk.projector.", "").rstrip(".")
    return f"line {first_line + (error.GetLine() or 1) - 1:,} is damaged: {printable(cause[:_MAX_CAUSE_LENGTH])}"


def latest_checkpoint(state_file: StoredFile) -> str:
    """Returns the path as it is written, or an empty string."""
    state = _messages()["CheckpointState"]()
    with suppress(*_PARSE_ERRORS):
        text_format.Merge(_text_of(state_file), state, allow_unknown_field=True)
    return str(state.model_checkpoint_path)
