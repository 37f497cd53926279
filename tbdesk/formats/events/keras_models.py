"""The JSON of a Keras 2 or Keras 3 model, as nodes."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from tbdesk.formats.configs.flattening import flattened
from tbdesk.model.graph import Node
from tbdesk.model.media import MediaError
from tbdesk.model.text import encodable_text


def keras_nodes(data: bytes) -> list[Node]:
    try:
        return list(_layer(json.loads(data), "", ()))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise MediaError("it is not the JSON of a Keras model") from None


def _name(layer: dict[str, Any]) -> str:
    return encodable_text(str(layer["config"].get("name") or layer["class_name"])[:200])


def _layer(layer: dict[str, Any], prefix: str, inputs: tuple[str, ...]) -> Iterator[Node]:
    """A model inside another is a scope, whose first layers take its inputs."""
    name, config = prefix + _name(layer), layer["config"]
    if not (children := config.get("layers")):
        yield Node(name, encodable_text(str(layer["class_name"])), inputs, partial(_details, layer))
        return
    previous = inputs
    for child in children:
        sources = tuple(f"{name}/{encodable_text(source)}" for source in _sources(child.get("inbound_nodes")))
        yield from _layer(child, f"{name}/", (sources or inputs) if "inbound_nodes" in child else previous)
        previous = (f"{name}/{_name(child)}",)


def _sources(part: Any) -> Iterator[str]:
    """Keras 2 and 3 both name an input as [layer, call, output, …], at some depth in `part`."""
    if isinstance(part, list) and len(part) >= 3 and isinstance(part[0], str) and type(part[1]) is type(part[2]) is int:
        yield part[0]
        part = part[3:]
    if isinstance(part, dict):
        part = list(part.values())
    if isinstance(part, list):
        for item in part:
            yield from _sources(item)


def _details(layer: dict[str, Any]) -> list[tuple[str, str]]:
    def brief(value: Any) -> Any:
        if isinstance(value, dict) and "class_name" in value and isinstance(value.get("config"), dict):
            return value["config"].get("name", value["class_name"])
        return value

    settings = {key: brief(value) for key, value in layer["config"].items() if key != "name"}
    build_config = layer.get("build_config")
    if isinstance(build_config, dict):
        settings = build_config | settings
    return [(key, str(value)) for key, value in flattened(settings, "", []).items()]
