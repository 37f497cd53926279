"""Reads a logged graph: TensorFlow's and PyTorch's messages, or Keras's JSON. Raises Unshowable."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from google.protobuf.message import DecodeError

from tbdesk.formats import arrays
from tbdesk.formats.events import schema
from tbdesk.formats.events.keras_models import keras_nodes
from tbdesk.formats.events.media import event_at
from tbdesk.formats.messages import build_messages
from tbdesk.model.graph import ModelGraph, Node
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.run import Kind
from tbdesk.model.text import decoded

MOST_NODES = 1_000_000
FUNCTIONS = "(functions)"
_MOST_LISTED, _LONGEST_NAME = 12, 2000


@cache
def _classes() -> dict[str, Any]:
    return build_messages("graphs", schema.GRAPHS, as_bytes=("string",))


def graph_at(point: MediaPoint, kind: Kind) -> ModelGraph:
    if point.is_mindspore:
        raise MediaError("MindSpore's graphs are not read")
    event, classes = event_at(point), _classes()
    own = (value for value in event.summary.value if decoded(value.tag) == point.tag)
    data = next((text for value in own for text in value.tensor.string_val), b"")
    if kind is Kind.KERAS_MODEL:
        return ModelGraph(keras_nodes(data))
    try:
        if kind is Kind.RUN_METADATA:
            metadata = classes["RunMetadata"].FromString(data)
            graphs = [
                one.before if one.before.nodes else one.after for one in metadata.functions
            ] or metadata.partitions
        elif kind is Kind.META_GRAPH:
            graphs = [classes["MetaGraph"].FromString(event.meta_graph_def).graph]
        else:
            graphs = [classes["Graph"].FromString(data or event.graph_def)]
    except DecodeError:
        raise MediaError("it is no valid graph") from None
    size = sum(len(part.nodes) for graph in graphs for part in (graph, *graph.library.functions))
    if not 0 < size <= MOST_NODES:
        raise MediaError(f"it has over {MOST_NODES:,} nodes" if size else "it has no nodes")
    prefixes = [f"graph {number + 1}/" * (len(graphs) > 1) for number in range(len(graphs))]
    return ModelGraph(
        [node for graph, prefix in zip(graphs, prefixes, strict=True) for node in _graph_nodes(graph, prefix)]
    )


def _graph_nodes(graph: Any, prefix: str) -> Iterator[Node]:
    homes = {one.signature.name: f"{FUNCTIONS}/{decoded(one.signature.name)}" for one in graph.library.functions}
    yield from _nodes(graph.nodes, prefix, homes)
    for function in graph.library.functions:
        home = homes[function.signature.name] + "/"
        for argument in function.signature.inputs:
            yield Node(home + decoded(argument.name), "Argument", (), partial(list, [("dtype", _dtype(argument.type))]))
        yield from _nodes(function.nodes, home, homes)


def _nodes(nodes: Sequence[Any], prefix: str, functions: dict[bytes, str]) -> Iterator[Node]:
    """A function that a node calls counts among its inputs."""
    for node in nodes:
        inputs = [
            "^" * source.startswith("^") + prefix + source.removeprefix("^").partition(":")[0]
            for source in map(decoded, node.inputs)
        ]
        if functions:
            named = (one.name for attr in node.attrs for one in (attr.value.func, *attr.value.list.func))
            inputs += [functions[name] for name in (node.op, *named) if name in functions]
        yield Node(
            prefix + decoded(node.name[:_LONGEST_NAME]), decoded(node.op), tuple(inputs), partial(_details, node)
        )


def _details(node: Any) -> list[tuple[str, str]]:
    values = {
        decoded(attr.key): _text(kind, getattr(attr.value, kind))
        for attr in node.attrs
        if (kind := attr.value.WhichOneof("kind"))
    }
    shapes = values.pop("_output_shapes", "")[1:-1]
    return [
        pair
        for pair in (("Output shapes", shapes), ("Device", decoded(node.device)), *sorted(values.items()))
        if pair[1]
    ]


def _dtype(number: int) -> str:
    return f"{arrays.dtype_name(number - 100)} reference" if number > 100 else arrays.dtype_name(number)


def _shape(shape: Any) -> str:
    return (
        "?"
        if shape.unknown_rank
        else f"[{', '.join('?' if dim.size < 0 else str(dim.size) for dim in shape.dim[:32])}]"
    )


def _text(kind: str, value: Any) -> str:
    match kind:
        case "list":
            items = [_text(field.name, item) for field, own in value.ListFields() for item in own[: _MOST_LISTED + 1]]
            return f"[{', '.join(items[:_MOST_LISTED] + ['…'] * (len(items) > _MOST_LISTED))}]"
        case "s" | "placeholder":
            return decoded(value[:1000])
        case "type":
            return _dtype(value)
        case "shape":
            return _shape(value)
        case "func":
            return decoded(value.name)
        case "tensor":
            shape = arrays.shape_of(value)
            is_small = (
                shape is not None
                and math.prod(shape) <= _MOST_LISTED
                and max(shape, default=0) <= _MOST_LISTED
                and len(shape) < 4
            )
            array = arrays.as_array(value) if is_small else None
            items = (
                []
                if array is None
                else [decoded(one[:200]) if isinstance(one, bytes) else str(one) for one in array.flat]
            )
            return f"{_dtype(value.dtype)} {_shape(value.tensor_shape)}" + f" = {', '.join(items)}" * bool(items)
    return f"{value:.7g}" if kind == "f" else str(value)
