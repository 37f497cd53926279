"""Reads a logged graph: TensorFlow's and PyTorch's messages, or Keras's JSON. Raises MediaError."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from tbdesk.formats import arrays
from tbdesk.formats.events import schema
from tbdesk.formats.events.cut_messages import readable_part
from tbdesk.formats.events.keras_models import keras_graph
from tbdesk.formats.events.media import event_at
from tbdesk.formats.messages import build_messages
from tbdesk.model.graph import ARGUMENT, FUNCTIONS, ModelGraph, Node
from tbdesk.model.media import MediaError, MediaPoint
from tbdesk.model.pacing import paced
from tbdesk.model.run import Kind
from tbdesk.model.text import counted, decoded

MAX_NODES = 1_000_000
_MAX_LISTED = 12
_MAX_NOTES = 3
_MAX_NAME_LENGTH = 2000


@cache
def _classes() -> dict[str, Any]:
    return build_messages("graphs", schema.GRAPHS, as_bytes=("string",))


def graph_at(point: MediaPoint, kind: Kind) -> ModelGraph:
    if point.is_mindspore:
        raise MediaError("tbdesk cannot read MindSpore graphs")
    event = event_at(point)
    classes = _classes()
    matching = (value for value in event.summary.value if decoded(value.tag) == point.tag)
    data = next((text for value in matching for text in value.tensor.string_val), b"")
    if kind is Kind.KERAS_MODEL:
        return keras_graph(data)
    if kind is Kind.RUN_METADATA:
        metadata, is_whole = readable_part(classes["RunMetadata"], data)
        graphs = [function.before if function.before.nodes else function.after for function in metadata.functions]
        graphs = graphs or metadata.partitions
    elif kind is Kind.META_GRAPH:
        meta_graph, is_whole = readable_part(classes["MetaGraph"], event.meta_graph_def)
        graphs = [meta_graph.graph]
    else:
        graph, is_whole = readable_part(classes["Graph"], data or event.graph_def)
        graphs = [graph]
    size = sum(len(part.nodes) for graph in graphs for part in (graph, *graph.library.functions))
    if size > MAX_NODES:
        raise MediaError(f"it has over {MAX_NODES:,} nodes")
    if not size:
        raise MediaError("it has no nodes" if is_whole else "it is not a valid graph")
    notes = [] if is_whole else [f"The graph is cut short or damaged. Only {counted(size, 'node')} could be read."]
    prefixes = [f"graph {number + 1}/" for number in range(len(graphs))] if len(graphs) > 1 else [""]
    nodes = [
        node for graph, prefix in zip(graphs, prefixes, strict=True) for node in _graph_nodes(graph, prefix, notes)
    ]
    return ModelGraph(nodes, list(dict.fromkeys(notes))[:_MAX_NOTES])


def _graph_nodes(graph: Any, prefix: str, notes: list[str]) -> Iterator[Node]:
    names = (function.signature.name for function in graph.library.functions)
    scopes = {name: f"{FUNCTIONS}/{decoded(name)}" for name in names}
    yield from _nodes(graph.nodes, prefix, scopes, notes)
    for function in graph.library.functions:
        scope = scopes[function.signature.name] + "/"
        for argument in function.signature.inputs:
            yield Node(scope + decoded(argument.name), ARGUMENT, (), partial(list, [("dtype", _dtype(argument.type))]))
        yield from _nodes(function.nodes, scope, scopes, notes)


def _nodes(nodes: Sequence[Any], prefix: str, functions: dict[bytes, str], notes: list[str]) -> Iterator[Node]:
    """A function that a node calls counts among its inputs."""
    shapes = {decoded(node.name): _output_shapes(node) for node in paced(nodes)}
    shapes.pop("", None)
    if lost := len(nodes) - len(shapes):
        notes.append(f"{counted(lost, 'node is', 'nodes are')} left out, for having no name or that of another node.")
    for node in paced(nodes):
        inputs, input_shapes = [], []
        for source in map(decoded, node.inputs):
            mark = "^" if source.startswith("^") else ""
            name, _, output = source.removeprefix("^").partition(":")
            inputs.append(mark + prefix + name)
            input_shapes.append("" if mark else _shape_of_output(shapes.get(name, []), output))
        if functions:
            named = (func.name for attr in node.attrs for func in (attr.value.func, *attr.value.list.func))
            inputs += [functions[name] for name in (node.op, *named) if name in functions]
        name = prefix + decoded(node.name[:_MAX_NAME_LENGTH]) if node.name else ""
        yield Node(name, decoded(node.op), tuple(inputs), partial(_details, node), tuple(input_shapes))


def _output_shapes(node: Any) -> list[str]:
    for attr in node.attrs:
        if attr.key == b"_output_shapes":
            return [_shape(shape) for shape in attr.value.list.shape]
    return []


def _shape_of_output(shapes: list[str], output: str) -> str:
    """In a function, an output is `name:index`. Only the op's definition, which is not logged, has the names' order."""
    if len(shapes) == 1:
        return shapes[0]
    index = output.removeprefix("output:") or "0"
    return shapes[int(index)] if index.isdecimal() and len(index) < 10 and int(index) < len(shapes) else ""


def _details(node: Any) -> list[tuple[str, str]]:
    values = {
        decoded(attr.key): _text(kind, getattr(attr.value, kind))
        for attr in node.attrs
        if (kind := attr.value.WhichOneof("kind"))
    }
    shapes = values.pop("_output_shapes", "")[1:-1]
    details = [("Output shapes", shapes), ("Device", decoded(node.device)), *sorted(values.items())]
    return [(name, text) for name, text in details if text]


def _dtype(number: int) -> str:
    return f"{arrays.dtype_name(number - 100)} reference" if number > 100 else arrays.dtype_name(number)


def _shape(shape: Any) -> str:
    if shape.unknown_rank:
        return "?"
    sizes = ("?" if dim.size < 0 else str(dim.size) for dim in shape.dim[:32])
    return f"[{', '.join(sizes)}]"


def _text(kind: str, value: Any) -> str:
    match kind:
        case "list":
            items = [
                _text(field.name, item)
                for field, elements in value.ListFields()
                for item in elements[: _MAX_LISTED + 1]
            ]
            if len(items) > _MAX_LISTED:
                items[_MAX_LISTED:] = ["…"]
            return f"[{', '.join(items)}]"
        case "s" | "placeholder":
            return decoded(value[:1000])
        case "type":
            return _dtype(value)
        case "shape":
            return _shape(value)
        case "func":
            return decoded(value.name)
        case "tensor":
            return _tensor_text(value)
    return f"{value:.7g}" if kind == "f" else str(value)


def _tensor_text(tensor: Any) -> str:
    """Returns the type and shape, and the values if there are few."""
    text = f"{_dtype(tensor.dtype)} {_shape(tensor.tensor_shape)}"
    shape = arrays.shape_of(tensor)
    if shape is None or len(shape) >= 4 or math.prod(shape) > _MAX_LISTED or max(shape, default=0) > _MAX_LISTED:
        return text
    array = arrays.as_array(tensor)
    if array is None or not array.size:
        return text
    items = (decoded(item[:200]) if isinstance(item, bytes) else str(item) for item in array.flat)
    return f"{text} = {', '.join(items)}"
