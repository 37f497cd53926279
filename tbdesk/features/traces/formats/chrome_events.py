"""The fields of Chrome's trace events that go into columns. msgspec passes over the rest without making objects."""

from collections import defaultdict
from decimal import Decimal
from itertools import count
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tbdesk.features.traces.model import Ints, SpanRole

UNTIMED = np.iinfo(np.int64).min
_EXACT, _FARTHEST = 2**43, 2**51  # Microseconds: up to which a float64 holds nanoseconds, and from the first event.
_ROLES = {
    **dict.fromkeys(("cpu_op", "operator"), SpanRole.OPERATOR),
    "user_annotation": SpanRole.RANGE,
    **dict.fromkeys(("cuda_runtime", "cuda_driver", "runtime", "xpu_runtime", "privateuse1_runtime"), SpanRole.RUNTIME),
    "kernel": SpanRole.KERNEL,
    **dict.fromkeys(("gpu_memcpy", "memcpy"), SpanRole.COPY),
    **dict.fromkeys(("gpu_memset", "memset"), SpanRole.FILL),
    **dict.fromkeys(("gpu_user_annotation", "cuda_sync", "trace"), SpanRole.NO_WORK),
}
_RANGES = {
    "IteratorGetNextOp::DoCompute": SpanRole.INPUT,
    "ProfilerStep#": SpanRole.STEP,
    "enumerate(DataLoader)#": SpanRole.INPUT,
    "Optimizer.": SpanRole.RANGE,
}


class EventArguments(msgspec.Struct, gc=False):
    correlation: Any = None
    step_num: Any = None
    hlo_op: Any = None
    change: Any = msgspec.field(name="Bytes", default=None)
    total: Any = msgspec.field(name="Total Allocated", default=None)
    device_type: Any = msgspec.field(name="Device Type", default=0)
    device: Any = msgspec.field(name="Device Id", default=-1)


class ChromeEvent(msgspec.Struct, gc=False):
    ph: str = ""
    name: str | int | None = ""
    cat: str | None = ""
    pid: int | float | str | None = ""
    tid: int | float | str | None = ""
    ts: int | float | str | None = None
    dur: int | float | str | None = 0
    id: int | float | str | None = None
    args: EventArguments | None = None


class _ExactTimestamp(msgspec.Struct, gc=False):
    ts: msgspec.Raw = msgspec.Raw(b"null")


class _AllArguments(msgspec.Struct, gc=False):
    args: msgspec.Raw = msgspec.Raw(b"null")


_events = msgspec.json.Decoder(list[ChromeEvent])
_exact = msgspec.json.Decoder(list[_ExactTimestamp])
_whole = msgspec.json.Decoder(list[_AllArguments])
key_of = attrgetter("ph", "name", "cat", "pid", "tid")


def decode(text: bytes) -> list[ChromeEvent] | None:
    try:
        return _events.decode(text)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return None


def all_arguments(text: bytes, rows: list[int]) -> list[dict[str, Any]]:
    def parsed(raw: msgspec.Raw) -> dict[str, Any]:
        try:
            return msgspec.json.decode(raw) or {}
        except (msgspec.MsgspecError, ValueError, RecursionError):
            return {}

    events = _whole.decode(text) if rows else []
    return [parsed(events[row].args) for row in rows]


def role_of(phase: str, name: str, category: str, arguments: EventArguments) -> SpanRole:
    if phase in ("i", "I"):
        return SpanRole.INSTANT
    role = _ROLES.get(category.lower(), SpanRole.OTHER)
    if role is SpanRole.OTHER and arguments.step_num is not None:  # These two are JAX's and TensorFlow's.
        return SpanRole.STEP
    if role is SpanRole.OTHER and arguments.hlo_op is not None:
        return SpanRole.OPERATOR
    named = (own for start, own in _RANGES.items() if name.lstrip().startswith(start))
    return next(named, role) if role in (SpanRole.OPERATOR, SpanRole.RANGE, SpanRole.OTHER) else role


def numbering() -> defaultdict[Any, int]:
    return defaultdict(count().__next__)


def floats(values: list[Any]) -> NDArray[np.float64]:
    """NaN for whatever is no number."""
    try:
        return np.fromiter(values, np.float64, len(values))
    except (TypeError, ValueError, OverflowError):
        return np.array([float(one) if (one := _decimal(value)).is_finite() else np.nan for value in values])


def _decimal(value: Any) -> Decimal:
    try:
        number = Decimal(str(value)[:60].strip('"'))
    except ArithmeticError:
        return Decimal("nan")
    return number if number.is_finite() and number.adjusted() < 30 else Decimal("nan")


class TimestampConverter:
    """Time stamps as nanoseconds from the first of them, exactly."""

    def __init__(self) -> None:
        self.origin: int | None = None
        """In microseconds."""

    def times(self, events: list[ChromeEvent], text: bytes, is_timed: NDArray[np.bool_]) -> Ints:
        stamps = [event.ts for event in events]
        values = floats(stamps)
        is_timed = is_timed & (abs(values) < 1e30)  # Or a first one that is absurd would be the origin.
        if not is_timed.any():
            return np.full(len(events), UNTIMED)
        origin = self.origin = int(values[is_timed.argmax()]) if self.origin is None else self.origin
        since, largest = np.where(is_timed, values - origin, 0), abs(values[is_timed]).max()
        is_timed &= abs(since) < _FARTHEST
        if largest < _EXACT or (largest < 2**53 and not {float, str} & set(map(type, stamps))):
            whole = np.floor(since := since * is_timed)
            found = whole.astype(np.int64) * 1000 + ((since - whole) * 1000).round().astype(np.int64)
        else:
            exact = zip(_exact.decode(text), is_timed, strict=True)
            numbers = (_decimal(bytes(one.ts).decode()) if is_used else Decimal("nan") for one, is_used in exact)
            found = np.array(
                [round((one - origin) * 1000) if one.is_finite() else UNTIMED for one in numbers], np.int64
            )
        return np.where(is_timed, found, UNTIMED)
