"""YAML as plain data. Only the parser's events are used, so a tag can never create an object."""

import base64
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from tbdesk.formats.configs.flattening import MAX_DEPTH
from tbdesk.formats.configs.numpy_scalars import NumpyType

_MAX_MERGED = 200_000
_MAX_ENCODED_LENGTH = 6000
_PYTHON = "tag:yaml.org,2002:python/"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, "yes": True, "no": False}
_SPECIAL_FLOATS = {".nan": math.nan, ".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf}
_WHOLE = re.compile(r"[-+]?(?:0|[1-9][0-9_]{0,70})")
_DECIMAL = re.compile(r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+)")


@dataclass
class _OpenCollection:
    """A list or mapping whose end has not been read yet."""

    event: Any
    items: list[Any] = field(default_factory=list)


@dataclass
class _MergeBudget:
    remaining: int = _MAX_MERGED


def read_yaml(text: str, problems: list[str]) -> Any:
    """Returns the first document, up to any error. An alias shares its anchor's data and never copies it."""
    stack = [_OpenCollection(None)]
    anchors: dict[str, Any] = {}
    merges = _MergeBudget()

    def close() -> None:
        top = stack.pop()
        event, items = top.event, top.items
        is_mapping = isinstance(event, yaml.MappingStartEvent)
        put(event, _tagged(event.tag or "", _mapping(items, merges) if is_mapping else items))

    def put(event: Any, value: Any) -> None:
        anchors[event.anchor] = value
        stack[-1].items.append(value)

    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.ScalarEvent):
                put(event, _scalar(event))
            elif isinstance(event, yaml.AliasEvent):
                stack[-1].items.append(anchors.get(event.anchor or ""))  # An alias inside its anchor is None.
            elif isinstance(event, yaml.CollectionEndEvent):
                close()
            elif isinstance(event, yaml.CollectionStartEvent) and len(stack) <= MAX_DEPTH:
                stack.append(_OpenCollection(event))
            elif isinstance(event, yaml.CollectionStartEvent):
                problems.append(f"it is nested over {MAX_DEPTH} levels deep; the rest was not read")
                break
            elif isinstance(event, yaml.DocumentEndEvent):
                break
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1:,}" if mark else "it"
        cause = getattr(error, "problem", None) or "it has a character that is not allowed"
        problems.append(f"{place} is not valid YAML ({cause}); the rest was not read")
    while len(stack) > 1:
        close()
    if merges.remaining < 0:
        problems.append(f"it merges over {_MAX_MERGED:,} values; the rest were left out")
    documents = stack[0].items
    return documents[0] if documents else None


def _scalar(event: yaml.ScalarEvent) -> Any:
    tag, text = event.tag or "", event.value
    if tag.startswith((_PYTHON + "name:", _PYTHON + "module:")):
        return tag.rpartition(":")[2]
    if not (event.implicit[0] or tag.endswith((":int", ":float", ":bool", ":null", "/none"))):
        return text
    if (word := text.lower()) in _WORDS or word in _SPECIAL_FLOATS:
        return _WORDS.get(word, _SPECIAL_FLOATS.get(word))
    if _WHOLE.fullmatch(text):
        return int(text.replace("_", ""))
    # YAML 1.1 reads 1e-4 as text, but users mean a number.
    return float(text) if _DECIMAL.fullmatch(word) else text


def _mapping(items: list[Any], merges: _MergeBudget) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=False):
        if key == "<<":
            bases = value if isinstance(value, list) and merges.remaining >= 0 else [value]
            for base in bases:
                merges.remaining -= 1
                if isinstance(base, dict):
                    merges.remaining -= len(base) + len(mapping)
                    if merges.remaining >= 0:
                        mapping = base | mapping
        elif not isinstance(key, dict | list):
            mapping[str(key)] = value
    return mapping


def _tagged(tag: str, data: Any) -> Any:
    """A tagged Python object becomes its public fields, or else the name of its class."""
    if not tag.startswith(_PYTHON + "object"):
        return data
    name = tag.rpartition(":")[2]
    if name.startswith("numpy.") and (value := _numpy_value(name, data)) is not None:
        return value
    if isinstance(data, dict):
        fields = data if tag.startswith(_PYTHON + "object:") else data.get("dictitems", data.get("state"))
        if isinstance(fields, dict) and "_val" in fields:  # OmegaConf wraps its values.
            return fields["_val"]
        if isinstance(fields, dict) and "_content" in fields:
            return fields["_content"]
        if not isinstance(fields, dict) or "_modules" in fields or len(fields) >= 1000:
            return name
        return {key: value for key, value in fields.items() if not key.startswith("_")} or name
    if any(isinstance(part, dict | list) or len(str(part)) > 1000 for part in data):
        return name
    if name.startswith("pathlib."):
        return "/".join(map(str, data)).replace("//", "/")
    return f"{name.rpartition('.')[2]}({', '.join(map(str, data))})"


def _numpy_value(name: str, data: Any) -> Any:
    """Returns a scalar's value, or the type that is part of a scalar. Returns None for any other object."""
    match name.rpartition(".")[2], data:
        case "dtype", {"args": [str(code), *_], "state": [_, byte_order, *_]}:
            return NumpyType(code, is_big_endian=byte_order == ">")
        case "scalar", [NumpyType() as numpy_type, str(encoded)] if len(encoded) <= _MAX_ENCODED_LENGTH:
            with suppress(ValueError):
                return numpy_type.value_of(base64.b64decode(encoded))
    return None
