"""Works out the form of a line from its shape."""

import re
from collections import Counter
from itertools import count

from tbdesk.formats.colours import without_colours
from tbdesk.formats.printed import prefixes, words
from tbdesk.formats.printed.forms import (
    FIRST_MARK,
    MAX_NUMBERS,
    NUMBER,
    POSITION,
    BarStyle,
    LineForm,
    NamedNumber,
    place_of,
)
from tbdesk.formats.printed.shapes import MAX_LINE_LENGTH, NUMBER_MARK, ROW_END, text_of

_N = NUMBER
_ESCAPE = re.compile(rf"\x1b\[(?:{_N}|[;?])*[A-Za-z]")
_SPACED_UNIT = (
    r" (?:[mµun]?s|secs?|seconds|min|[KMGT]i?B|%|[A-Za-z]{1,12}/(?:s|sec|it|step|batch|iter))(?![\w/])(?! *[:=])"
)
_VALUE = re.compile(
    rf"(?P<number>{_N}|(?<![\w.])[-+]?(?i:nan|inf(?:inity)?)(?=m?s?\b(?! [a-z]+s\b)))"
    rf"(?: ?(?:/|of) *(?P<total>{_N}))?"
    rf"(?P<unit>[A-Za-zµ%/]{{1,12}}(?![\w:=])|{_SPACED_UNIT}(?! +{_N}(?! ?[A-Za-z]+/)))?"
    rf"(?: *\( *(?:(?P<mean>{_N}|nan|inf)\.?[a-z]{{0,2}}|{_N}%|{_N}/{_N}) *\))?"
)
# This is matched against the reversed text before a number, so that the time taken does not depend on its length.
_NAME_BACKWARDS = re.compile(
    r" *\+?(?P<opening>\[?\((?:rosnet|yarra|\d\dtaolf\.pn)|[\"'\[(#]|) *"
    r"(?P<separator>[:=]?)(?: si| saw)?[\"']?(?: *|\t)"
    r"(?P<aside>[)\]][\w/% -]{1,20}[(\[] ?)?(?P<name>(?:[@/.#-]*[\w%][\w@/.#%-]* ?){1,7})?"
)
_WORD = re.compile(r"(?<![\w/.-])[^\W\d]+(?![\w/]|\.\w)")
_BOX_ROW = re.compile(r"\|( *)([^|]*?) *\| *([^|]*?) *\|")
_BOX_VALUE = re.compile(rf"{_N}|[-+]?(?i:nan|inf)")
_MAX_NAME_LENGTH = 120
_MAX_LABEL_WORDS = 12


def form_of(shape: bytes) -> LineForm:
    numbers = shape.count(NUMBER_MARK)
    if numbers > MAX_NUMBERS or len(shape) > MAX_LINE_LENGTH:
        return LineForm(has_numbers=bool(numbers))
    if not numbers and b"nan" not in shape.lower() and b"inf" not in shape:
        return LineForm()
    marks = count(FIRST_MARK)
    text = re.sub(NUMBER_MARK.decode(), lambda _: chr(next(marks)), re.sub(_N, "?", text_of(shape)))
    text = without_colours(_ESCAPE.sub("", text))
    if ROW_END.decode() in text:
        return _box_form(text)
    text, rank, rank_place = prefixes.take_rank(text)
    text, clock = prefixes.take_clock(text)
    text, bar, position = prefixes.take_bar(text)
    text = prefixes.without_places_and_durations(text)
    parser = _FormParser(text.replace("'s ", " "), position)
    return parser.form()._replace(bar=bar, clock=clock, rank=rank, rank_place=rank_place)


def _box_form(text: str) -> LineForm:
    values: dict[str, NamedNumber] = {}
    section, has_unnamed = "", False
    for row in text.split(ROW_END.decode()):
        if not (match := _BOX_ROW.match(row)):
            continue
        indent, name, cell = match.groups()
        if not cell:
            section = name if name.endswith("/") else f"{name}/"
        elif _BOX_VALUE.fullmatch(cell) and name and not re.search(_N, name):
            name = section + name if len(indent) > 1 else name
            has_unnamed |= name in values
            values.setdefault(name, NamedNumber(name, place_of(cell)))
        else:
            has_unnamed |= bool(re.search(_N, row))
    counters = tuple(values.pop(name) for name in list(values) if words.step_rank(name) is not None)
    epoch = next((values.pop(name) for name in list(values) if words.is_epoch(name)), None)
    return LineForm((), tuple(values.values()), counters, epoch, has_unnamed=has_unnamed, has_numbers=True)


def _split_name(text: str) -> tuple[list[str], list[str]]:
    """Returns the words of a logger or of an earlier sentence, and the words of the name."""
    all_words = text.strip(" .").lstrip("-/").split()
    start = 0
    for index, word in enumerate(all_words):
        ends_sentence = word.endswith(".") and len(word) > len("avg.") and not words.is_phase(word[:-1])
        if ends_sentence or (index == start and word.lower() in words.LOGGER_WORDS):
            start = index + 1
    return all_words[:start], all_words[start:]


class _FormParser:
    """Goes through the numbers of a line from left to right, and looks for a name before each."""

    def __init__(self, text: str, position: NamedNumber | None) -> None:
        self._text = text
        self._label: list[str] = []
        self._values: dict[str, NamedNumber] = {}
        self._repeats: Counter[str] = Counter()
        self._counters = {POSITION: position} if position else {}
        self._epoch: NamedNumber | None = None
        self._phase = self._phase_of_last_name = ""
        self._has_unnamed = self._is_sure = self._has_unnamed_result = False

    def form(self) -> LineForm:
        end = 0
        for match in _VALUE.finditer(self._text):
            self._take(self._text[end : match.start()], match)
            end = match.end()
        has_counter = bool(self._counters or self._epoch)
        # Without a counter, a separator or a known word, “loaded 500” is only a sentence.
        is_understood = has_counter or (self._is_sure and not self._has_unnamed_result)
        values = tuple(self._values.values()) if is_understood else ()
        label = tuple(self._label[:_MAX_LABEL_WORDS])
        has_numbers = bool(values or re.search(_N, self._text))
        counters = tuple(self._counters.values())
        return LineForm(label, values, counters, self._epoch, has_unnamed=self._has_unnamed, has_numbers=has_numbers)

    def _take(self, before: str, match: re.Match[str]) -> None:
        found = _NAME_BACKWARDS.match(before[: -_MAX_NAME_LENGTH - 1 : -1])
        assert found  # Every part of the expression is optional.
        parts = {group: text[::-1] for group, text in found.groupdict("").items()}
        earlier_words, name_words = _split_name(parts["name"])
        self._note_words(" ".join([before[: len(before) - found.end()], *earlier_words]))
        unit = (match["unit"] or "").strip()
        number = NamedNumber("", place_of(match["number"]), place_of(match["total"]), unit)
        if unit in ("k", "K"):
            number = number._replace(unit="", scale=1e3)
        if number.place >= 0 and self._take_counter(name_words, parts, number, match):
            return
        is_rate = "/" in unit[1:-1] and not name_words
        name = unit if is_rate else " ".join(name_words) + parts["aside"]
        is_in_sentence = not parts["separator"] and bool(name_words) and name_words[-1].lower() in words.FILLERS
        # In “AP .5: 0.6” and “SDR 2mm: 19”, the first number is a part of the name, which the shape does not have.
        is_in_name = not parts["separator"] and bool(re.match("[A-Za-z]*:", self._text[match.end() : match.end() + 9]))
        follows_number = match.start() > len(before) == found.end() and before[:1].isalpha()
        starts_range = bool(re.match(f"-{_N}", self._text[match.end() : match.end() + 2]))
        touches_name = before[-1:] in ("/", ".", "-", "#") or is_in_name or follows_number or starts_range
        if not (is_rate or name_words) or is_in_sentence or touches_name or not re.search(r"[^\W\d_]", name):
            self._note_words(" ".join(name_words))
            # In “AP @[IoU=0.5] = 0.3”, the named numbers are only settings.
            self._has_unnamed_result |= before.replace(" ", "").endswith("]=")
            self._has_unnamed |= bool(self._values) and number.place >= 0 and unit != "%"
            self._has_unnamed |= starts_range and bool(parts["separator"])
            return
        self._has_unnamed |= bool(match["total"])
        self._is_sure |= bool(parts["separator"]) or words.is_metric(name)
        name = self._qualified(name, name_words)
        self._values[name] = number._replace(name=name, partner=place_of(match["mean"]))

    def _take_counter(self, name: list[str], parts: dict[str, str], number: NamedNumber, match: re.Match[str]) -> bool:
        if number.unit == "M":
            number = number._replace(unit="", scale=1e6)
        if number.unit:
            return False
        is_early = not self._values
        if length := words.counter_length(name):
            self._note_words(" ".join([*name[:-length], parts["aside"]]))
            number = number._replace(name=" ".join(name[-length:]))
            if not words.is_epoch(number.name):
                self._counters.setdefault(number.name, number)
            elif self._epoch is None:
                self._epoch = number
            return True
        after = self._text[match.end() : match.end() + 30]
        is_bracketed = not name and parts["opening"] == "[" and bool(match["total"]) and after[:1] == "]"
        if not (is_early or is_bracketed) or (name and words.is_metric(name[-1])):
            return False
        is_bare = after[:1] in ("]", ":") and not name and (self._epoch or not self._text[: match.start()].strip(" [|"))
        if self._epoch is None and re.match(rf"\]? *(?:\( *{_N}%\) *)?\[ *{_N} ?/|, +{_N}\]", after):
            self._epoch = number._replace(name="epoch")  # As in “Train: 3 [50/500]” and “[3, 2000]”.
        elif POSITION not in self._counters and (match["total"] or is_bare):
            self._counters[POSITION] = number._replace(name=POSITION)
        else:
            return False
        self._note_words(" ".join(name))
        return True

    def _note_words(self, text: str) -> None:
        for word in _WORD.findall(text[-4 * _MAX_NAME_LENGTH :]):
            if words.is_phase(word):
                self._phase = word.lower()
            if not self._values and word.lower() not in words.LOGGER_WORDS:
                self._label.append(word)

    def _qualified(self, name: str, name_words: list[str]) -> str:
        """Puts “val/” before the names that follow such a word, and tells apart names that a line has twice."""
        if phase := words.phase_in(name):
            self._phase_of_last_name = phase
            if len(name_words) > 1:
                self._phase = phase
        elif words.is_evaluation(self._phase) and words.belongs_to_a_phase(name):
            name = f"{self._phase}/{name}"
        elif name in self._values and self._phase_of_last_name:
            name = f"{self._phase_of_last_name}/{name}"
        if name in self._values:
            self._repeats[name] += 1
            name = f"{name} ({self._repeats[name] + 1})"
        return name


def heading_counter(form: LineForm) -> NamedNumber | None:
    """Returns the counter of a line that only says where the training is, as a bare progress bar does."""
    if form.values:
        return None
    if form.bar is not BarStyle.NONE:
        return next(iter(form.counters), None)
    return next((one for one in form.counters if words.step_rank(one.name) == 1 or "global" in one.name.lower()), None)
