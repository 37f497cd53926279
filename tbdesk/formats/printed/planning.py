"""Decides which kinds of line are shown, what their step is, and what their curves are called."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from tbdesk.formats.printed import words
from tbdesk.formats.printed.forms import POSITION, BarStyle
from tbdesk.formats.printed.rows import BAR, EPOCH, HEADING, ColumnKey, Role, Stream
from tbdesk.formats.printed.trends import StreamSummary, first_value_key
from tbdesk.model.text import unique_name

MAX_TAGS = 20_000
_TIME_NAME = re.compile("time|elapsed|sec|wall|date", re.IGNORECASE)


class StepRule(Enum):
    COUNTER = auto()
    """A number of the line, or of a line above it."""
    EPOCH_TIMES_TOTAL = auto()
    """A counter starts again in each epoch, and the epochs are numbered and equally long."""
    ADDED_UP = auto()
    """A counter starts again, and goes on from where it was."""
    LINE_COUNT = auto()
    MAIN = auto()
    """The step of the last line of the main kind."""


class StepSource(NamedTuple):
    rule: StepRule
    key: ColumnKey = EPOCH
    first_epoch: int = 0
    starts_at_zero: bool = False
    restart_ratio: float = 0.0
    """A step below this share of the one before begins a new launch. With 0, none does."""


class StreamPlan(NamedTuple):
    step: StepSource
    tags: tuple[tuple[ColumnKey, str], ...] = ()
    only_complete_bars: bool = False
    only_last_at_step: bool = False
    uses_means: bool = False


Plan = dict[Stream, StreamPlan]
"""The main kind of line comes first."""


def plan_for(summaries: Mapping[Stream, StreamSummary], is_pattern: bool) -> Plan:
    repeated = [stream for stream, summary in summaries.items() if is_pattern or _may_be_main(stream, summary)]
    if not repeated:
        return {}
    main = max(repeated, key=lambda stream: _importance(stream, summaries[stream]))
    # Other ranks may have printed a line more, and that must not change the names of the curves.
    main = min((one for one in repeated if one._replace(rank=main.rank) == main), key=lambda one: int(one.rank or -1))
    plan = {main: _own_plan(main, summaries[main], is_pattern)}
    others = [
        stream for stream in summaries if stream != main and _is_shown(stream, summaries[stream], summaries[main])
    ]
    for stream in sorted(others, key=lambda stream: (stream.rank != main.rank, stream.kind.is_evaluation)):
        if stream._replace(rank=main.rank) == main:
            plan[stream] = plan[main]
        else:
            plan[stream] = _plan_beside(stream, summaries[stream], plan[main].step, summaries[main])
    return _with_tags(plan, summaries)


def _may_be_main(stream: Stream, summary: StreamSummary) -> bool:
    has_counter = any(summary.trend(key).rises for key in (*_counter_keys(stream, summary), EPOCH, HEADING))
    if summary.seen.lines == 1:
        return stream.kind.has_metric and bool(stream.kind.counters)
    return has_counter or (summary.varies and stream.kind.has_metric)


def _importance(stream: Stream, summary: StreamSummary) -> tuple[int, ...]:
    """The main kind of line is the most frequent of those that look most like the lines of a training loop."""
    kind, lines = stream.kind, summary.seen.lines
    has_loss = any(words.is_metric(name) and words.belongs_to_a_phase(name) for name in kind.names)
    has_counter = any(summary.trend(key).rises for key in _counter_keys(stream, summary))
    if kind.is_evaluation:
        return lines > 1, False, False, False, has_loss, lines
    return lines > 1, has_loss and has_counter, has_loss, has_counter, True, lines


def _is_shown(stream: Stream, summary: StreamSummary, main: StreamSummary) -> bool:
    kind = stream.kind
    if summary.seen.lines == 1:
        is_placed = summary.seen.first > main.seen.first or bool(kind.counters)
        is_result = kind.is_evaluation or bool(kind.counters or kind.epoch_name)
        return kind.has_metric and is_placed and is_result and len(kind.names) < 50
    if summary.last_offset < main.seen.first and not (kind.has_metric and kind.counters):
        return False
    has_counter = bool(kind.epoch_name or _counter_keys(stream, summary))
    if kind.has_metric:
        return has_counter or summary.varies or kind.is_evaluation or summary.seen.first > main.seen.first
    return has_counter or (summary.varies and summary.seen.lines > 2)


def _rank_of(key: ColumnKey) -> int:
    rank = words.step_rank(key.name)
    return words.WEAK_RANK if rank is None else rank


def _counter_keys(stream: Stream, summary: StreamSummary) -> list[ColumnKey]:
    """The likeliest step comes first."""
    keys = sorted((ColumnKey(Role.COUNTER, name) for name in stream.kind.counters), key=_rank_of)
    first = first_value_key(stream)
    may_count = len(stream.kind.names) > 1 and not (words.is_metric(first.name) or _TIME_NAME.search(first.name))
    if not keys and not stream.kind.epoch_name and may_count and summary.trend(first).is_rising:
        keys.append(first)
    return [key for key in keys if summary.trend(key).is_whole and summary.trend(key).known]


def _starts_again(key: ColumnKey, summary: StreamSummary) -> bool:
    """Whether the counter runs within an epoch. Otherwise its falls are restarts of the training."""
    trend = summary.trend(key)
    if not trend.falls or 2 * trend.falls_at_new_epoch >= trend.falls:
        return bool(trend.falls)
    has_no_epochs = not summary.trend(EPOCH).rises
    return has_no_epochs and key.role is Role.COUNTER and (key.name == POSITION or "batch" in key.name.lower())


def _counter_source(key: ColumnKey, summary: StreamSummary) -> StepSource:
    trend = summary.trend(key)
    if not trend.is_rising:
        return StepSource(StepRule.COUNTER, key)
    # Several processes that print the same steps may be slightly out of order.
    return StepSource(StepRule.COUNTER, key, restart_ratio=0.5 if 2 * trend.stays > trend.rises else 1.0)


def _own_source(stream: Stream, summary: StreamSummary) -> StepSource:
    keys = _counter_keys(stream, summary)
    moving = [key for key in keys if summary.trend(key).rises]
    epoch = summary.trend(EPOCH)
    for key in moving:
        if not _starts_again(key, summary):
            return _counter_source(key, summary)
    for key in moving:
        trend, total = summary.trend(key), summary.trend(ColumnKey(Role.TOTAL, key.name))
        has_one_total = total.known == trend.known and not (total.rises or total.falls)
        if has_one_total and epoch.is_whole and epoch.known == trend.known and trend.falls_at_new_epoch:
            return StepSource(StepRule.EPOCH_TIMES_TOTAL, key, first_epoch=int(min(epoch.lowest, 1)), restart_ratio=1.0)
        return StepSource(StepRule.ADDED_UP, key, starts_at_zero=trend.lowest == 0)
    if stream.kind.epoch_name and epoch.rises_with_each_line:
        return _counter_source(EPOCH, summary)
    for key in (HEADING, EPOCH, BAR):
        if summary.trend(key).rises_with_each_line and summary.trend(key).known + 1 >= summary.seen.lines:
            return _counter_source(key, summary)
    if keys and not epoch.rises and not summary.trend(keys[0]).falls and summary.seen.lines < 3:
        return _counter_source(keys[0], summary)
    return StepSource(StepRule.LINE_COUNT)


def _own_plan(stream: Stream, summary: StreamSummary, is_pattern: bool) -> StreamPlan:
    kind = stream.kind
    if is_pattern:
        key = ColumnKey(Role.COUNTER, "step")
        return StreamPlan(_counter_source(key, summary) if kind.counters else StepSource(StepRule.LINE_COUNT))
    if kind.bar is BarStyle.MEANS and summary.trend(EPOCH).known:
        source = StepSource(StepRule.COUNTER, EPOCH, restart_ratio=1.0)
        return StreamPlan(source, only_complete_bars=True, only_last_at_step=True)
    source = _own_source(stream, summary)
    return StreamPlan(source, only_last_at_step=kind.bar is not BarStyle.NONE)


def _plan_beside(stream: Stream, summary: StreamSummary, main: StepSource, main_summary: StreamSummary) -> StreamPlan:
    """All curves of a run share one axis, so a line's own counter is used only if it counts what the main one does."""
    kind = stream.kind
    own = _own_plan(stream, summary, is_pattern=False)
    keys = _counter_keys(stream, summary)
    is_loop = kind.bar is not BarStyle.NONE or any(
        summary.trend(key).falls or (key.name == POSITION and summary.trend(key).rises) for key in keys
    )
    last_of_loop = StreamPlan(StepSource(StepRule.MAIN), only_last_at_step=is_loop, uses_means=is_loop)
    if main.rule is StepRule.COUNTER and main.key.role in (Role.COUNTER, Role.VALUE):
        for key in (*keys, *([main.key] if main.key in summary.trends else [])):
            trend = summary.trend(key)
            is_alike = key == main.key or max(_rank_of(key), 1) == max(_rank_of(main.key), 1)
            is_global = trend.is_rising and not _starts_again(key, summary) and key.name != POSITION
            is_in_range = trend.last >= main_summary.trend(main.key).first
            if is_alike and ((is_global and is_in_range) or (trend.known == 1 and key.name != POSITION)):
                source = _counter_source(key, summary)
                return StreamPlan(source, only_last_at_step=kind.bar is not BarStyle.NONE)
    elif main.rule is StepRule.COUNTER and main.key in (EPOCH, HEADING):
        trend = summary.trend(main.key)
        if trend.is_whole and trend.known + 1 >= summary.seen.lines and trend.known:
            source = StepSource(StepRule.COUNTER, main.key, restart_ratio=1.0 if trend.is_rising else 0.0)
            return last_of_loop._replace(step=source, only_complete_bars=own.only_complete_bars)
    elif own.step == main and main.rule is not StepRule.LINE_COUNT and not kind.is_evaluation:
        total = ColumnKey(Role.TOTAL, main.key.name)
        if summary.trend(total).last == main_summary.trend(total).last:
            return own
    return last_of_loop


def _with_tags(plan: Plan, summaries: Mapping[Stream, StreamSummary]) -> Plan:
    """The first kind of line to have a name keeps it. The others get the words that tell them apart before it."""
    main = next(iter(plan))
    owners: dict[str, Stream] = {}
    result = {}
    for stream, stream_plan in plan.items():
        kind, step = stream.kind, stream_plan.step
        names = {ColumnKey(Role.VALUE, name): name for name in kind.names if name in summaries[stream].first_values}
        if stream == main:
            names |= {ColumnKey(Role.COUNTER, name): name for name in kind.counters if name != POSITION}
            names |= {EPOCH: kind.epoch_name} if kind.epoch_name else {}
        if step.rule not in (StepRule.MAIN, StepRule.LINE_COUNT):
            names.pop(step.key, None)
        if len(owners) + len(names) > MAX_TAGS:
            break
        tags = []
        for key, name in names.items():
            tag = f"rank {stream.rank}/{name}" if stream.rank not in ("", main.rank) else name
            if tag in owners:
                tag = unique_name(f"{_difference(stream, owners[tag])}/{tag}", owners)
            owners[tag] = stream
            tags.append((key, tag))
        result[stream] = stream_plan._replace(tags=tuple(tags))
    return result


def _difference(stream: Stream, other: Stream) -> str:
    kind = stream.kind
    if own_words := [word for word in kind.label if word not in other.kind.label and word.lower() not in words.FILLERS]:
        return " ".join(list(dict.fromkeys(own_words))[-3:])
    if stream.total and stream.total != other.total:
        return f"bar of {stream.total}"
    if kind.epoch_name and not kind.counters and other.kind.counters:
        return "epoch"
    own_names = (
        name for name in (*kind.names, *kind.counters) if name not in (*other.kind.names, *other.kind.counters)
    )
    return next(own_names, "other")
