"""YAML as plain data. Only its parser's events are used, so no tag can make an object."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from tbdesk.formats.configs.flattening import DEEPEST

_MOST_MERGED = 200_000
_PYTHON = "tag:yaml.org,2002:python/"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, "yes": True, "no": False}
_WORDS_OF_NUMBERS = {".nan": math.nan, ".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf}
_WHOLE = re.compile(r"[-+]?(?:0|[1-9][0-9_]{0,70})")
_DECIMAL = re.compile(r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+)")


@dataclass
class _Open:
    event: Any
    items: list[Any] = field(default_factory=list)


def read_yaml(text: str, troubles: list[str]) -> Any:
    """The first document, or all of it before a fault. An alias shares its anchor's data and never copies it."""
    stack, anchors, merges = [_Open(None)], dict[str, Any](), [_MOST_MERGED]

    def close() -> None:
        event, items = (top := stack.pop()).event, top.items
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
                stack[-1].items.append(anchors.get(event.anchor or ""))  # None, if it lies inside its own anchor.
            elif isinstance(event, yaml.CollectionEndEvent):
                close()
            elif isinstance(event, yaml.CollectionStartEvent) and len(stack) <= DEEPEST:
                stack.append(_Open(event))
            elif isinstance(event, yaml.CollectionStartEvent):
                troubles.append(f"it is nested over {DEEPEST} deep; the rest was not read")
                break
            elif isinstance(event, yaml.DocumentEndEvent):
                break
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "it holds no text"
        troubles.append((f"line {mark.line + 1:,}: " if mark else "") + f"{cause}; the rest was not read")
    while len(stack) > 1:
        close()
    troubles += [f"it merges over {_MOST_MERGED:,} values; the rest were left out"] * (merges[0] < 0)
    return next(iter(stack[0].items), None)


def _scalar(event: yaml.ScalarEvent) -> Any:
    tag, text = event.tag or "", event.value
    if tag.startswith((_PYTHON + "name:", _PYTHON + "module:")):
        return tag.rpartition(":")[2]
    if not (event.implicit[0] or tag.endswith((":int", ":float", ":bool", ":null", "/none"))):
        return text
    if (word := text.lower()) in _WORDS or word in _WORDS_OF_NUMBERS:
        return _WORDS.get(word, _WORDS_OF_NUMBERS.get(word))
    # YAML 1.1 takes 1e-4 for text, which nobody means.
    return int(text.replace("_", "")) if _WHOLE.fullmatch(text) else float(text) if _DECIMAL.fullmatch(word) else text


def _mapping(items: list[Any], merges: list[int]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=False):
        if key == "<<":
            for base in value if isinstance(value, list) and merges[0] >= 0 else [value]:
                merges[0] -= 1 + (len(base) + len(found) if isinstance(base, dict) else 0)
                found = base | found if isinstance(base, dict) and merges[0] >= 0 else found
        elif not isinstance(key, dict | list):
            found[str(key)] = value
    return found


def _tagged(tag: str, data: Any) -> Any:
    """What Python would have made an object of is its public fields, or else its class's name."""
    if not tag.startswith(_PYTHON + "object"):
        return data
    name = tag.rpartition(":")[2]
    if isinstance(data, dict):
        fields = data if tag.startswith(_PYTHON + "object:") else data.get("dictitems", data.get("state"))
        if isinstance(fields, dict) and "_val" in fields:  # OmegaConf's.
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
