"""Gives the common families of ops and layers a colour each, so that the rhythm of a model shows at any zoom."""

import re
from functools import lru_cache

from tbdesk.features.graphs.parts import MAX_LISTED_OPS, GraphPart

_ATTENTION, _INPUTS = 6, 7
_FAMILIES = (
    (_ATTENTION, re.compile(r"attention|attn|lstm|gru|rnn")),
    (0, re.compile(r"conv(?!ert)|linear$|dense|matmul|addmm|^b?mm$|einsum|embedding")),
    (2, re.compile(r"norm(?:aliz|$|v\d)")),
    (1, re.compile(r"elu|sigmoid|tanh|softmax|softplus|silu|swish|activation")),
    (3, re.compile(r"pool")),
    (_INPUTS, re.compile(r"^(?:placeholder|inputlayer|input|output|argument|arg|retval|iteratorgetnext)$")),
)


def slot_of_part(part: GraphPart, leaves: list[GraphPart]) -> int | None:
    """Returns a slot of the charts' palette, or None for a plain box. A layer has the colour of its first op."""
    if part.size <= MAX_LISTED_OPS * part.copies:
        slot = _slot_of(leaves[part.start].op)
        return None if part.children and slot == _INPUTS else slot
    return _ATTENTION if _slot_of(part.label) == _ATTENTION else None


@lru_cache(maxsize=1024)
def _slot_of(op: str) -> int | None:
    return next((slot for slot, pattern in _FAMILIES if pattern.search(op[:100].lower())), None)
