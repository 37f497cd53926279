"""Pairs the async events of a Chrome trace. Such a span may begin on one thread and end on another."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from tbdesk.features.traces.formats.chrome_events import ChromeEvent, identities
from tbdesk.features.traces.model import Spans
from tbdesk.model.text import counted

ASYNC_PHASES = ("b", "e", "n")


def async_tid(category: str) -> str:
    """The async spans of a process have rows of their own for each category."""
    return f"{category[:200]} (async)".lstrip()


class AsyncPairer:
    def __init__(self) -> None:
        self._events: dict[int, tuple[bool, Hashable, str]] = {}
        """For each event number: whether it begins a span, what it shares with the span's other end, and its name."""

    def add(self, text: bytes, events: Sequence[ChromeEvent], rows: list[int], first_event: int) -> None:
        """`rows` are the `b` and `e` events among the `events` of a chunk."""
        for row, identity in zip(rows, identities(text, events, rows), strict=True):
            event = events[row]
            name = "" if event.name is None else str(event.name)
            self._events[first_event + row] = event.ph == "b", (event.cat or "", identity), name

    def paired(self, spans: Spans, problems: list[str]) -> Spans:
        """An `e` closes the latest open `b` of its name, or of any name if it has none. Only the `b` is kept."""
        if not self._events:
            return spans
        last_time = (spans.starts + spans.durations).max(initial=0)
        rows = np.flatnonzero(np.isin(spans.events, list(self._events)))
        rows = rows[spans.starts[rows].argsort(kind="stable")]
        # Each begin is on two stacks, so a stack may still hold one that was closed through the other.
        stacks: defaultdict[Hashable, list[int]] = defaultdict(list)
        unclosed: set[int] = set()
        is_kept = np.ones(len(spans.starts), np.bool_)
        unmatched_ends = 0
        for row, event in zip(rows.tolist(), spans.events[rows].tolist(), strict=True):
            is_begin, key, name = self._events[event]
            stack = stacks[key, name]
            if is_begin:
                stack.append(row)
                stacks[key, ""].append(row)
                unclosed.add(row)
                continue
            is_kept[row] = False
            while stack and stack[-1] not in unclosed:
                stack.pop()
            if stack:
                begin = stack.pop()
                unclosed.remove(begin)
                spans.durations[begin] = spans.starts[row] - spans.starts[begin]
            else:
                unmatched_ends += 1
        if unclosed:
            spans.durations[list(unclosed)] = last_time - spans.starts[list(unclosed)]
            subject = counted(
                len(unclosed), "async span has no end event and is", "async spans have no end event and are"
            )
            problems.append(f"{subject} extended to the end of the trace")
        if unmatched_ends:
            subject = counted(unmatched_ends, "async end event has", "async end events have")
            problems.append(f"{subject} no matching begin event")
        return spans.at(is_kept)
