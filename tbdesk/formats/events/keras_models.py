"""The JSON of a Keras 2 or Keras 3 model, as nodes."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from tbdesk.formats.configs.flattening import flattened
from tbdesk.model.graph import ModelGraph, Node
from tbdesk.model.media import MediaError
from tbdesk.model.pacing import paced
from tbdesk.model.text import counted, encodable_text

_BAD_JSON = (ValueError, LookupError, TypeError, AttributeError)
_Inputs = list[tuple[str, str]]
"""The name and the shape of each input."""


def keras_graph(data: bytes) -> ModelGraph:
    broken: list[object] = []
    try:
        nodes = list(_layer(json.loads(data), "", [], broken))
    except (*_BAD_JSON, RecursionError):
        nodes = []
    if not nodes:
        raise MediaError("it is not the JSON of a Keras model")
    return ModelGraph(nodes, [f"{counted(len(broken), 'layer')} could not be read."] if broken else [])


def _name(layer: dict[str, Any]) -> str:
    return encodable_text(str(layer["config"].get("name") or layer["class_name"])[:200])


def _layer(layer: dict[str, Any], prefix: str, inputs: _Inputs, broken: list[object]) -> Iterator[Node]:
    """A model inside another is a scope, whose first layers take its inputs."""
    name, config = prefix + _name(layer), layer["config"]
    if not (children := config.get("layers")):
        built_for = layer["build_config"].get("input_shape") if isinstance(layer.get("build_config"), dict) else None
        names = tuple(source for source, _ in inputs)
        shapes = tuple(shape or _shape(built_for) for _, shape in inputs)
        yield Node(name, encodable_text(str(layer["class_name"])), names, partial(_details, layer), shapes, True)
        return
    previous = inputs
    for child in paced(children):
        try:
            sources = [
                (f"{name}/{encodable_text(source)}", shape) for source, shape in _sources(child.get("inbound_nodes"))
            ]
            child_inputs = (sources or inputs) if "inbound_nodes" in child else previous
            yield from _layer(child, f"{name}/", child_inputs, broken)
            previous = [(f"{name}/{_name(child)}", "")]
        except _BAD_JSON:
            broken.append(child)
            previous = []


def _sources(part: Any, shape: str = "") -> Iterator[tuple[str, str]]:
    """Keras 2 and 3 both name an input as [layer, call, output, …], at some depth. Keras 3 puts its shape beside it."""
    if isinstance(part, list) and len(part) >= 3 and isinstance(part[0], str) and type(part[1]) is type(part[2]) is int:
        yield part[0], shape
        part = part[3:]
    if isinstance(part, dict):
        shape = _shape(part.get("shape"))
        part = list(part.values())
    if isinstance(part, list):
        for item in part:
            yield from _sources(item, shape)


def _shape(sizes: Any) -> str:
    if not (sizes and isinstance(sizes, list) and all(size is None or type(size) is int for size in sizes)):
        return ""
    return f"[{', '.join('?' if size is None else str(size) for size in sizes[:32])}]"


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
