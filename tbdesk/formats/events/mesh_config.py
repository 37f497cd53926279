"""Reads the three.js configuration that is logged with a mesh."""

import json
import re
from typing import Any

from tbdesk.model.meshes import MeshMaterial

_MAX_SIZE = 64 << 10


def material_in(config: bytes) -> MeshMaterial:
    """Only the material matters here. A setting that three.js would not understand is ignored."""
    try:
        material = json.loads(config[:_MAX_SIZE])["material"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return MeshMaterial()
    if not isinstance(material, dict):
        return MeshMaterial()
    size = material.get("size")
    return MeshMaterial(
        _colour(material.get("color")),
        float(size) if isinstance(size, int | float) and 0 < size < 1e30 else None,
        material.get("sizeAttenuation") is False,
        material.get("wireframe") is True,
        material.get("cls") != "MeshBasicMaterial",
    )


def _colour(value: Any) -> tuple[int, ...] | None:
    if isinstance(value, int) and 0 <= value <= 0xFFFFFF:
        return tuple(value.to_bytes(3, "big"))
    if isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value):
        return tuple(bytes.fromhex(value[1:]))
    return None
