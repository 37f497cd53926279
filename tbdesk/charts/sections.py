"""Sorts tags into the sections of a panel, with the charts that people look for first at the top."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from tbdesk.model.text import name_words, natural_key

Arrangement = list[tuple[str, list[str]]]


class _Interest(IntEnum):
    """How soon people look for a tag. Where there is a reward, the losses say little."""

    REWARD = 0
    LOSS = 1
    PART_OF_LOSS = 2
    QUALITY = 3
    OTHER = 4
    COUNTER = 5


_SPLIT_SECTIONS = ("train", "val", "valid", "validation", "eval", "test")
# The order of sections that are equally interesting.
_SECTION_ORDER = dict.fromkeys(_SPLIT_SECTIONS, 2) | {"": 0, "train": 1}
_OTHER_SECTIONS = 3
_SPLIT = "(?:train|training|val|valid|validation|eval|test|total)"
# Each pattern is searched for in the tag's words, which are in lower case and have one space between them.
_PATTERNS = {
    _Interest.COUNTER: rf"^(?:(?:{_SPLIT}|trainer|time|global) )*(?:epoch|step|iter|iteration|timestamp|runtime)s?$",
    _Interest.LOSS: rf"^(?:(?:{_SPLIT}|epoch|batch) )*loss(?: (?:{_SPLIT}|step|epoch))*$",
    _Interest.REWARD: r"\b(?:reward|return|rew)\b",
    _Interest.PART_OF_LOSS: r"\bloss(?:es)?\b",
    _Interest.QUALITY: r"\b(?:acc|accuracy|auc|bleu|error|m ?ap|perplexity|ppl|precision|recall|success|top|wer)\b",
}


def sections(tags: Iterable[str]) -> Arrangement:
    """Groups tags by the text before their first `/`. Tags without a `/` are under ""."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for tag in sorted(tags, key=_tag_key):
        groups[tag.partition("/")[0] if "/" in tag else ""].append(tag)
    return sorted(groups.items(), key=lambda group: _section_key(*group))


@lru_cache(maxsize=1 << 16)
def _tag_key(tag: str) -> tuple[_Interest, tuple[str, str]]:
    return _interest_in(" ".join(name_words(tag))), natural_key(tag)


@lru_cache(maxsize=1 << 12)  # Thousands of tags often differ only in their numbers.
def _interest_in(words: str) -> _Interest:
    return next((interest for interest, pattern in _PATTERNS.items() if re.search(pattern, words)), _Interest.OTHER)


def _section_key(name: str, tags: list[str]) -> tuple[bool, _Interest, int, tuple[str, str]]:
    """A section is placed by its first tag. Those of the training and validation data come no later than the loss."""
    interest, _ = _tag_key(tags[0])
    if name.lower() in _SPLIT_SECTIONS and interest is not _Interest.COUNTER:
        interest = min(interest, _Interest.LOSS)
    has_single_points = name == "hparam"  # `add_hparams` logs one point for each run.
    return has_single_points, interest, _SECTION_ORDER.get(name.lower(), _OTHER_SECTIONS), natural_key(name)
