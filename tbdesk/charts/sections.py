"""Sorts tags into the sections of a panel."""

from collections import defaultdict
from collections.abc import Iterable

from tbdesk.model.text import natural_key

# Training curves are what people come for, and what `add_hparams` logs is single points.
_RANKS = {"": 0, "train": 1, **dict.fromkeys(("val", "valid", "validation", "eval", "test"), 2), "hparam": 4}
Arrangement = list[tuple[str, list[str]]]


def sections(tags: Iterable[str]) -> Arrangement:
    """Tags in natural order, by the text before their first `/`. Those with none come first, under ""."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for tag in sorted(tags, key=natural_key):
        groups[tag.partition("/")[0] if "/" in tag else ""].append(tag)
    return sorted(groups.items(), key=lambda group: (_RANKS.get(group[0].lower(), 3), natural_key(group[0])))
