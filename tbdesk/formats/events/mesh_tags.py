"""How writers name the three tensors of a mesh."""

import re
from enum import IntEnum

# tensorboardX uses the numbers. A TF1 graph adds a count to a name that it already has.
PART_SUFFIX = re.compile(r"(?<=.)_(?:(VERTEX|FACE|COLOR)(?:_[0-9]+)?|([123]))$")


class MeshPart(IntEnum):
    VERTEX = 1
    FACE = 2
    COLOR = 3


def mesh_name(tag: str) -> str:
    return PART_SUFFIX.sub("", tag)


def part_of(tag: str) -> MeshPart:
    """A tag without a suffix holds vertices."""
    match = PART_SUFFIX.search(tag)
    if match is None:
        return MeshPart.VERTEX
    return MeshPart[match[1]] if match[1] else MeshPart(int(match[2]))
