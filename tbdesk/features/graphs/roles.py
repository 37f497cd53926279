"""Tells the nodes that make up the model from those that would only clutter its picture."""

import re
from collections.abc import Collection, Iterable
from enum import IntEnum, StrEnum

from tbdesk.features.graphs.wiring import Wiring
from tbdesk.model.graph import ARGUMENT, FUNCTIONS, Node
from tbdesk.model.pacing import drained, paced


class Clutter(StrEnum):
    """Workspaces store these values."""

    CONSTANTS = "constants"
    """Constants, weights, and arithmetic on shapes."""
    TRAINING = "training"
    """Gradients, updates, initialisers, savers and summaries."""


class _Content(IntEnum):
    CONSTANT = 0
    WEIGHT = 1
    DATA = 2


_GRADIENT_SCOPE = re.compile(r"(?:^|/)(?:(?:gradients|gradient_tape)(?:_\d+)?|__backward_[^/]*)/")
_TRAINING_OP = re.compile(
    r"Assign|(?:Resource)?(?:Sparse)?Apply|(?:Save|Restore)(?:V2|Slices?)?$|MergeV2Checkpoints$|NoOp$|Assert$"
    r"|(?:VarIsInitializedOp|IsVariableInitialized)$|\w+Summary(?:V2)?$"
)
_CONSTANTS = {"Const", "HostConst", "prim::Constant", "onnx::Constant"}
_SHAPES = {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike", "aten::size", "aten::dim", "aten::numel"}
_WEIGHTS = {"Variable", "VariableV2", "VarHandleOp", "prim::GetAttr", "Parameter"}
_ARGUMENTS = {"Placeholder", "_Arg", ARGUMENT}
_READS = {"Identity", "ReadVariableOp", "Cast", "Enter", "RefEnter", "Switch", "RefSwitch", "aten::t", *_ARGUMENTS}
_LOOPS = ("While", "StatelessWhile")
_RANDOM = ("Random", "StatelessRandom", "TruncatedNormal", "aten::rand")


def clutter_in(wiring: Wiring) -> dict[str, Clutter]:
    """If no model would remain, nothing counts as clutter."""
    nodes = wiring.graph.nodes
    contents = _contents(wiring)
    clutter = {name: Clutter.CONSTANTS for name, content in paced(contents.items()) if content is not _Content.DATA}
    clutter |= dict.fromkeys(_training(wiring, contents), Clutter.TRAINING)
    return clutter if len(clutter) < len(nodes) else {}


def _own_content(node: Node, wiring: Wiring) -> _Content:
    """Returns what a node holds whatever its inputs are."""
    if node.op in _CONSTANTS or node.op in _SHAPES:
        return _Content.CONSTANT
    if node.op in _WEIGHTS:
        return _Content.WEIGHT
    if node.op in _ARGUMENTS:
        users = (wiring.graph.nodes[wire.target].op for wire in wiring.outputs.get(node.name, ()))
        if node.name.endswith("resource") or "ReadVariableOp" in users:
            return _Content.WEIGHT
    is_computed = any(not wire.is_control for wire in wiring.inputs.get(node.name, ()))
    is_input = node.op == "PlaceholderWithDefault" or node.op.startswith(_RANDOM)
    has_lost_input = any(source in wiring.missing for source in node.inputs)
    return _Content.CONSTANT if is_computed and not (is_input or has_lost_input) else _Content.DATA


def _contents(wiring: Wiring) -> dict[str, _Content]:
    """What is computed from a weight is data. A node's content only ever rises, so cycles do no harm."""
    nodes = wiring.graph.nodes
    contents = {name: _own_content(node, wiring) for name, node in paced(nodes.items())}
    pending = [name for name, content in contents.items() if content is not _Content.CONSTANT]
    for source in drained(pending):
        for wire in wiring.outputs.get(source, ()):
            op = nodes[wire.target].op
            if wire.is_control or op in _SHAPES or op in _WEIGHTS:
                continue
            content = contents[source] if op in _READS else _Content.DATA
            if content > contents[wire.target]:
                contents[wire.target] = content
                pending.append(wire.target)
    return contents


def _training(wiring: Wiring, contents: dict[str, _Content]) -> set[str]:
    nodes = wiring.graph.nodes
    gradients = [name for name in paced(nodes) if _GRADIENT_SCOPE.search(name)]
    for function, caller in wiring.callers.items():
        if _GRADIENT_SCOPE.search(caller):
            gradients += wiring.graph.nodes_in(function)
    # A loop also collects values for its gradient, which does not make its results gradients.
    training = _downstream(wiring, gradients, _LOOPS)
    for function in wiring.graph.children.get(FUNCTIONS, ()):
        if function not in wiring.callers and f"{function}_rewritten" in wiring.callers:
            training.update(wiring.graph.nodes_in(function))
    training_ops = set(filter(_TRAINING_OP.match, {node.op for node in nodes.values()}))
    training |= {name for name, node in paced(nodes.items()) if node.op in training_ops}
    inputs = [name for name in paced(nodes) if contents[name] is _Content.DATA and name not in wiring.inputs]
    for name in inputs:
        if (wires := wiring.outputs.get(name)) and all(wire.target in training for wire in wires):
            training.add(name)
    # The loss may be used by nothing but its gradient. It stays, as it depends on the model's inputs.
    fed = _downstream(wiring, [name for name in inputs if name not in training])
    other_uses = {name: len(wires) for name, wires in paced(wiring.outputs.items())}
    pending = list(training)
    for name in drained(pending):
        for wire in wiring.inputs.get(name, ()):
            other_uses[wire.source] -= 1
            if not other_uses[wire.source] and wire.source not in fed and wire.source not in training:
                training.add(wire.source)
                pending.append(wire.source)
    return training


def _downstream(wiring: Wiring, names: Iterable[str], stopping_ops: Collection[str] = ()) -> set[str]:
    reached = set(names)
    pending = list(reached)
    for name in drained(pending):
        for wire in wiring.outputs.get(name, ()):
            stops = wire.is_control or wiring.graph.nodes[wire.target].op in stopping_ops
            if not stops and wire.target not in reached:
                reached.add(wire.target)
                pending.append(wire.target)
    return reached
