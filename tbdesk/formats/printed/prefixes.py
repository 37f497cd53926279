"""Takes what loggers, launchers and progress bars add out of a shape's text."""

import re

from tbdesk.formats.lines.spelling import MONTHS
from tbdesk.formats.printed.forms import ABSENT, NUMBER, POSITION, BarStyle, ClockForm, NamedNumber, place_of

_N = NUMBER
_TIME = rf"(?P<time>{_N}:{_N}:{_N})(?: (?P<half>[AP]M))?(?: ?(?P<sign>[+-])(?P<zone>{_N}:{_N})|Z)?"
_MONTH = "(?P<month>" + "|".join(month.title() for month in MONTHS) + ")[a-z]*"
_CLOCKS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<date>{_N}[-/]{_N}(?:[-/]{_N})?)(?:[T_-]|,? +){_TIME}",
        rf"{_MONTH} +(?P<day>{_N}),? {_TIME}(?: [A-Z]{{3,4}})?(?: (?P<year>{_N})(?=[ :\]]))?",
        rf"\b[IWEF](?P<digits>\d{{4}}) {_TIME}(?: +{_N})?",
        rf"^[\s\[(|]*(?:[A-Z]+[\s\]\[:|-]+)?{_TIME}",
    )
]
_RANK = re.compile(
    rf"\[(?:rank|default|gpu|worker|node)[ _:=-]{{0,2}}(?P<a>\d+|{_N})(?:/{_N})?\]"
    rf"|(?<![\w-])(?<!mean )(?<!avg )(?:local_|global_)?rank[ _:=]{{0,2}}(?P<b>\d+|{_N})(?:/{_N})?"
    rf"|^\[{_N}\]<std(?:out|err)>:",
    re.IGNORECASE,
)
_TASK_LABEL = re.compile(rf"^ *({_N}): (?=.{{0,80}}?(?:epoch|step|iter))", re.IGNORECASE)
_SOURCE_PLACE = re.compile(
    rf"(?<![\w./-])[\w./-]{{1,200}}\.(?:py|cc|cpp)(?:\[?line)?[: ,(]{{0,3}}{_N}"
    rf"|\bpid[=: ]{{1,2}}{_N}|:[\w<>]{{1,60}}:{_N}(?= - )"
    rf"|[(\[][\w.]{{1,60}}:{_N}[)\]](?= (?:INFO|DEBUG|WARNING))"
)
_ADDRESS = re.compile(
    rf"(?<![^\s\"'(=])(?:[a-z]{{2,8}}://|\.{{0,2}}/[^\s/]{{1,200}}[/?])\S+|\b(?:cuda|[cgtnx]pu):{_N}(?=['\")\]])"
)
_DURATION = re.compile(rf"(?:{_N} days?, )?{_N}:{_N}(?::{_N})?|{_N}h ?{_N}m(?: ?{_N}s)?|{_N}m ?{_N}s\b")
_ESTIMATE = re.compile(rf"\beta[:=]? *{_N}(?:s|ms)\b|\bETA[:=]? *{_N}\w*")
_PERCENT_BAR = re.compile(
    rf"(?:{_N}% ?\|[^|]{{0,400}}\| *(?P<at>{_N})(?P<unit>\w?)/(?P<total>{_N})\w?|(?P<count>{_N})[a-z]{{1,8}})"
    rf" \[{_N}:[^,\]]{{1,30}}(?:, *(?:{_N}|\?) ?[\w/]{{1,30}})?"
)
_MEANS_BAR = re.compile(
    rf"(?P<at>{_N})/(?P<total>{_N}) *(?:\[[=>.]{{5,200}}\]|[━╸╺]{{5,200}})(?:[ -]+{_N}[mu]?s(?:/\w+)?\b)*"
)
_GAP = " | "


def take_rank(text: str) -> tuple[str, str, int]:
    """Returns the rest, and the rank as text or as the place of a number."""
    if not (match := _RANK.search(text, 0, 200) or _TASK_LABEL.match(text)):
        return text, "", ABSENT
    rest = text[: match.start()] + _GAP + text[match.end() :].lstrip(":")
    if mark := re.search(_N, match[match.lastindex or 0]):
        return rest, "", place_of(mark[0])
    return rest, match[match.lastindex or 0][:8], ABSENT


def take_clock(text: str) -> tuple[str, ClockForm | None]:
    if not re.search(f"{_N}:{_N}:{_N}", text):
        return text, None
    for pattern in _CLOCKS:
        match = pattern.search(text)
        if not match or re.search(r"(?i)\b(eta|finish|end)\w*\W*$", text[max(0, match.start() - 20) : match.start()]):
            continue
        parts = match.groupdict("")
        month, day = divmod(int(parts.get("digits") or 0), 100)
        if parts.get("month"):
            month = MONTHS.index(parts["month"].lower()) + 1
        date = _places(parts.get("date", "") + parts.get("day", "") + parts.get("year", ""))
        sign = -1 if parts["sign"] == "-" else 1
        clock = ClockForm(date, _places(parts["time"]), month, day, _places(parts["zone"]), sign, parts["half"])
        return text[: match.start()] + _GAP + text[match.end() :], clock
    return text, None


def take_bar(text: str) -> tuple[str, BarStyle, NamedNumber | None]:
    for style, pattern in ((BarStyle.PERCENT, _PERCENT_BAR), (BarStyle.MEANS, _MEANS_BAR)):
        if match := pattern.search(text):
            parts = match.groupdict()
            position = NamedNumber(POSITION, place_of(parts["at"] or parts["count"]), place_of(parts["total"]))
            # A bar that counts in kilobytes or megabytes is a download.
            return text[: match.start()] + _GAP + text[match.end() :], style, None if parts.get("unit") else position
    return text, BarStyle.NONE, None


def without_places_and_durations(text: str) -> str:
    for pattern in (_SOURCE_PLACE, _ADDRESS, _DURATION, _ESTIMATE):
        text = pattern.sub(_GAP, text)
    return text


def _places(text: str) -> tuple[int, ...]:
    return tuple(place_of(mark) for mark in re.findall(_N, text))
