"""The fields of a W&B record that tbdesk reads. kernel/wandb.c knows the numbers of the records too."""

from functools import cache
from typing import Any

from tbdesk.formats.messages import Schema, build_messages

_SCHEMA: Schema = {
    "Time": {1: "int64 seconds", 2: "int32 nanoseconds"},
    "Item": {
        1: "bytes key",
        2: "repeated bytes path",
        3: "oneof:typed uint64 null",
        4: "oneof:typed bool flag",
        5: "oneof:typed sint64 integer",
        6: "oneof:typed double number",
        7: "oneof:typed bytes text",
        8: "oneof:typed bytes typed_json",
        16: "bytes json",
    },
    "Step": {1: "int64 number"},
    "Row": {1: "repeated Item items", 2: "oneof:present bytes step"},
    "Readings": {2: "Time time", 3: "repeated Item items"},
    "Changes": {1: "repeated Item updated", 2: "repeated Item removed"},
    "Output": {1: "bool is_stdout", 2: "Time time", 3: "bytes text"},
    "SavedFile": {1: "bytes path"},
    "SavedFiles": {1: "repeated SavedFile files"},
    "EventFolder": {1: "bytes path"},
    "Definition": {1: "bytes name", 2: "bytes pattern", 4: "bytes x_key"},
    "Description": {
        3: "bytes project",
        4: "Changes config",
        6: "bytes group",
        8: "bytes name",
        10: "repeated bytes tags",
        17: "Time start",
    },
    "Exit": {1: "int32 code"},
    "Record": {
        2: "oneof:kind Row row",
        4: "oneof:kind Output output",
        5: "oneof:kind Changes config",
        6: "oneof:kind SavedFiles saved",
        7: "oneof:kind Readings readings",
        9: "oneof:kind EventFolder event_folder",
        12: "oneof:kind Definition definition",
        13: "oneof:kind Output raw_output",
        17: "oneof:kind Description description",
        18: "oneof:kind Exit exit",
    },
}


@cache
def _classes() -> dict[str, Any]:
    return build_messages("tbdesk_wandb", _SCHEMA)


def parse(name: str, payload: bytes) -> Any:
    """Raises DecodeError."""
    return _classes()[name].FromString(payload)


def seconds_of(time: Any) -> float:
    return float(time.seconds + time.nanoseconds / 1e9)
