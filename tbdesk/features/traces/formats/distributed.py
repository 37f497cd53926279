"""What PyTorch writes about a distributed run: the file's rank, and the collective that a kernel belongs to."""

import json
import re
from typing import Any

from tbdesk.features.traces.formats.chrome_events import EventArguments
from tbdesk.features.traces.model import CollectiveTag, RankInfo

_INFO = re.compile(rb'"distributedInfo"\s*:\s*(?=\{)')
_LEADING_FIELDS = re.compile(rb'\{(?:\s*"\w+"\s*:\s*(?:"[^"]*"|-?[0-9]+)\s*,)*')
_MAX_INFO_SIZE = 1 << 20


def rank_in(text: bytes) -> RankInfo | None:
    """`text` is what lies outside the list of events, or only the beginning of the file."""
    if not (start := _INFO.search(text)):
        return None
    text = text[start.end() : start.end() + _MAX_INFO_SIZE]
    # The list of process groups can be long, so the object may be cut off after its plain fields.
    leading = _LEADING_FIELDS.match(text)
    fields = _first_object(text) or _first_object(leading[0].rstrip(b",") + b"}" if leading else b"")
    rank = _whole_number(fields.get("rank"))
    return None if rank is None else RankInfo(rank, _whole_number(fields.get("world_size")) or None)


def collective_tags(events: list[int], arguments: list[EventArguments]) -> dict[int, CollectiveTag]:
    return {
        event: CollectiveTag(_text(args.collective), _text(args.process_group), _whole_number(args.sequence))
        for event, args in zip(events, arguments, strict=True)
        if args.collective is not None or args.process_group is not None or args.sequence is not None
    }


def _first_object(text: bytes) -> dict[str, Any]:
    try:
        return dict(json.JSONDecoder(strict=False).raw_decode(text.decode("latin-1"))[0])
    except (ValueError, RecursionError):
        return {}


def _whole_number(value: Any) -> int | None:
    return int(value) if re.fullmatch("[0-9]{1,18}", str(value)) else None


def _text(value: Any) -> str | None:
    return None if value is None else str(value)
