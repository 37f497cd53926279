"""The fields of Chrome's trace events that go into columns. msgspec skips other fields without creating objects."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import count
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.model import Ints

UNTIMED = np.iinfo(np.int64).min
_MAX_EXACT_US = 2**43  # Up to this many microseconds, a float64 is precise to the nanosecond.
_MAX_OFFSET_US = 2**51  # An event that is further than this from the first event is invalid.


class EventArguments(msgspec.Struct, gc=False):
    correlation: Any = None
    step_num: Any = None
    hlo_op: Any = None
    change: Any = msgspec.field(name="Bytes", default=None)
    total: Any = msgspec.field(name="Total Allocated", default=None)
    device_type: Any = msgspec.field(name="Device Type", default=0)
    device: Any = msgspec.field(name="Device Id", default=-1)
    stream: Any = None
    task_type: Any = msgspec.field(name="Task Type", default=None)
    collective: Any = msgspec.field(name="Collective name", default=None)
    process_group: Any = msgspec.field(name="Process Group Name", default=None)
    sequence: Any = msgspec.field(name="Seq", default=None)
    connection_id: Any = -1
    """Ascend's name for `correlation`."""


class ChromeEvent(msgspec.Struct, gc=False):
    ph: str = ""
    name: str | int | None = ""
    cat: str | None = ""
    pid: int | float | str | None = ""
    tid: int | float | str | None = ""
    ts: int | float | str | None = None
    dur: int | float | str | None = 0
    id: int | float | str | None = None
    bp: Any = None
    args: EventArguments | None = None


class _EventIdentity(msgspec.Struct, gc=False):
    """These fields are rare, so they are decoded only for a chunk that needs them."""

    scope: Any = None
    id2: Any = None


class _ExactTimestamp(msgspec.Struct, gc=False):
    ts: msgspec.Raw = msgspec.Raw(b"null")


class _AllArguments(msgspec.Struct, gc=False):
    args: msgspec.Raw = msgspec.Raw(b"null")


_event_decoder = msgspec.json.Decoder(list[ChromeEvent])
_timestamp_decoder = msgspec.json.Decoder(list[_ExactTimestamp])
_arguments_decoder = msgspec.json.Decoder(list[_AllArguments])
_identity_decoder = msgspec.json.Decoder(list[_EventIdentity])
key_of = attrgetter("ph", "name", "cat", "pid", "tid")


def decode(text: bytes) -> list[ChromeEvent] | None:
    try:
        return _event_decoder.decode(text)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


def all_arguments(text: bytes, rows: list[int]) -> list[dict[str, Any]]:
    def parsed(raw: msgspec.Raw) -> dict[str, Any]:
        try:
            return msgspec.json.decode(raw) or {}
        except (msgspec.MsgspecError, ValueError, RecursionError):
            return {}

    events = _arguments_decoder.decode(text) if rows else []
    return [parsed(events[row].args) for row in rows]


def identities(text: bytes, events: Sequence[ChromeEvent], rows: list[int]) -> list[tuple[str, str, str | None]]:
    """Returns the scope and the id of each event in `rows`, and its pid if the id holds only in that process."""
    try:
        decoded = _identity_decoder.decode(text) if rows else []
    except (msgspec.MsgspecError, ValueError, RecursionError):  # For example, a number that is out of range.
        decoded = [_EventIdentity()] * len(events)
    found: list[tuple[str, str, str | None]] = []
    for row in rows:
        event, scope, id2 = events[row], str(decoded[row].scope or ""), decoded[row].id2
        if not isinstance(id2, dict):
            found.append((scope, str(event.id), None))
        elif "local" in id2:
            found.append((scope, str(id2["local"]), str(event.pid)))
        else:
            found.append((scope, str(id2.get("global")), None))
    return found


def numbering() -> defaultdict[Any, int]:
    """Returns a dict that gives each new key the next number."""
    return defaultdict(count().__next__)


def floats(values: list[Any]) -> NDArray[np.float64]:
    """A value that is not a number becomes NaN."""
    try:
        return np.fromiter(values, np.float64, len(values))
    except (TypeError, ValueError, OverflowError):
        return np.array([float(number) if number.is_finite() else np.nan for number in map(_decimal, values)])


def _decimal(value: Any) -> Decimal:
    try:
        number = Decimal(str(value)[:60].strip('"'))
    except ArithmeticError:
        return Decimal("nan")
    return number if number.is_finite() and number.adjusted() < 30 else Decimal("nan")


class TimestampConverter:
    """Converts time stamps to nanoseconds since the first time stamp, without losing precision."""

    def __init__(self) -> None:
        self.origin: int | None = None
        """The first time stamp, in microseconds."""

    def times(self, events: list[ChromeEvent], text: bytes, is_timed: NDArray[np.bool_]) -> Ints:
        stamps = [event.ts for event in events]
        values = floats(stamps)
        is_timed = is_timed & (abs(values) < 1e30)  # Otherwise an absurd first time stamp would become the origin.
        if not is_timed.any():
            return np.full(len(events), UNTIMED)
        if self.origin is None:
            self.origin = int(values[is_timed.argmax()])
        origin = self.origin
        offsets = np.where(is_timed, values - origin, 0)
        largest = abs(values[is_timed]).max()
        is_timed &= abs(offsets) < _MAX_OFFSET_US
        # Whole numbers are exact in a float64 up to 2**53.
        if largest < _MAX_EXACT_US or (largest < 2**53 and not {float, str} & set(map(type, stamps))):
            offsets = np.where(is_timed, offsets, 0)
            whole = np.floor(offsets)
            times = whole.astype(np.int64) * 1000 + ((offsets - whole) * 1000).round().astype(np.int64)
        else:
            exact = zip(_timestamp_decoder.decode(text), is_timed, strict=True)
            numbers = (_decimal(bytes(event.ts).decode()) if is_used else Decimal("nan") for event, is_used in exact)
            times = np.array(
                [round((number - origin) * 1000) if number.is_finite() else UNTIMED for number in numbers], np.int64
            )
        return np.where(is_timed, times, UNTIMED)
