"""Sorts tags into the sections of a panel."""

from collections import defaultdict
from collections.abc import Iterable

from tbdesk.model.text import natural_key

# Training curves matter most, so they come early. `add_hparams` logs only single points, so those come last.
_RANKS = {"": 0, "train": 1, **dict.fromkeys(("val", "valid", "validation", "eval", "test"), 2), "hparam": 4}
Arrangement = list[tuple[str, list[str]]]


def sections(tags: Iterable[str]) -> Arrangement:
    """Groups tags by the text before their first `/`, in natural order. Tags without a `/` come first, under ""."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for tag in sorted(tags, key=natural_key):
        groups[tag.partition("/")[0] if "/" in tag else ""].append(tag)
    return sorted(groups.items(), key=lambda group: (_RANKS.get(group[0].lower(), 3), natural_key(group[0])))
