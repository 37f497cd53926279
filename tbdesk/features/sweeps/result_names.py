"""Reads a result that the user has typed, such as `max(val/acc)`."""

import math
from collections.abc import Collection
from difflib import get_close_matches

from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import parse_position
from tbdesk.expressions.parsing import expression_from
from tbdesk.expressions.syntax import BadExpression, Name, Summary
from tbdesk.model.metrics import Metric, Statistic
from tbdesk.model.text import natural_key

_FORMS = "a tag, last(TAG), min(TAG), max(TAG), at(TAG, STEP) or mean(TAG, N)"
_MAX_DIGITS = 18
_MAX_LISTED = 12
_MAX_COMPARED = 5000


def result_from(text: str, tags: Collection[str]) -> Metric:
    """Takes a tag, or a scalar column of the run table. Raises ValueError, which says what would work."""
    if text in tags:
        return Metric(text)
    metric = _as_heading(text, tags) or _parsed(text, tags)
    if metric.tag not in tags:
        raise ValueError(f"no run has the scalar {metric.tag[:200]!r}; {_known_tags(metric.tag, tags)}")
    if metric.statistic is Statistic.MEAN and metric.number < 1:
        raise ValueError(f"{metric} needs at least 1 point")
    return metric


def _as_heading(text: str, tags: Collection[str]) -> Metric | None:
    """The run table's headings have no quotes, even around a tag with spaces or brackets."""
    word, _, inside = text.removesuffix(")").partition("(")
    if word in (Statistic.LAST, Statistic.MIN, Statistic.MAX) and inside in tags:
        return Metric(inside, Statistic(word))
    tag, _, number = inside.rpartition(",")
    if word in (Statistic.AT, Statistic.MEAN) and tag in tags and (whole := _whole_number(number)) is not None:
        return Metric(tag, Statistic(word), whole)
    return None


def _whole_number(text: str) -> int | None:
    """Also reads a step as an axis shows it, such as 500k."""
    if len(text) > _MAX_DIGITS:
        return None
    if text.strip().isdecimal():
        return int(text)
    try:
        value = parse_position(text, Unit.COUNT)
    except ValueError:
        return None
    return round(value) if 0 <= value < 10**_MAX_DIGITS and math.isclose(value, round(value), rel_tol=1e-15) else None


def _parsed(text: str, tags: Collection[str]) -> Metric:
    if "(" not in text:
        return Metric(text.strip())
    try:
        node = expression_from(text, tags.__contains__)
    except BadExpression as error:
        detail = "" if "no function" in str(error) else f" ({error})"
        raise ValueError(f"{text[:200]!r} is not a result{detail}; write {_FORMS}") from None
    if isinstance(node, Name):
        return Metric(node.text)
    if isinstance(node, Summary) and isinstance(node.operand, Name):
        return Metric(node.operand.text, node.statistic, node.number)
    raise ValueError(f"{text[:200]!r} is not a result; write {_FORMS}. A formula can compute such a tag")


def _known_tags(wanted: str, tags: Collection[str]) -> str:
    if not tags:
        return "these logs have no scalars"
    ordered = sorted(tags, key=natural_key)
    if len(ordered) <= _MAX_LISTED:
        return f"the scalars are {', '.join(ordered)}"
    similar = get_close_matches(wanted[:200], ordered[:_MAX_COMPARED], 5, 0.4) or ordered[:5]
    return f"there are {', '.join(similar)} and {len(ordered) - len(similar):,} more, which `tbdesk info` lists"
