"""The JSON objects and the times in Trackio's rows."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec

from tbdesk.features.trackers.following.names import MAX_NAME_LENGTH
from tbdesk.formats.configs.flattening import MAX_DEPTH

_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}


def json_object(text: Any) -> dict[str, Any] | None:
    """Returns None for anything else."""
    # Only the slower parser takes a bare NaN, which old versions wrote.
    for parse in (msgspec.json.decode, json.loads):
        try:
            value = parse(text)
        except (ValueError, TypeError, RecursionError, msgspec.DecodeError):
            continue
        return value if isinstance(value, dict) else None
    return None


def logged_values(metrics: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yields each tag with its value, which is a float for any number. Nested keys are joined with `.`."""
    for key, value in metrics.items():
        tag = (prefix + key)[:MAX_NAME_LENGTH]
        if isinstance(value, float):
            yield tag, value
        elif isinstance(value, int):
            yield tag, _as_float(value)
        elif isinstance(value, str):
            yield tag, _NOT_FINITE.get(value, value)
        elif isinstance(value, dict) and "_type" not in value and depth < MAX_DEPTH:
            yield from logged_values(value, f"{tag}.", depth + 1)
        elif value is not None:
            yield tag, value


def _as_float(number: int) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


@lru_cache(maxsize=16)
def seconds_at(timestamp: str) -> float:
    """Old versions wrote local time, which is taken as this machine's. Returns NaN for anything but a time."""
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(timestamp).timestamp()
    return math.nan
