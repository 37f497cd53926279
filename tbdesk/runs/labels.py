"""Long names of runs, cut down to the parts that differ."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from tbdesk.model.launches import DATE

_LONG = 40
_WORD = "[A-Za-z][A-Za-z0-9.]{0,40}"
_NAMED_NUMBER = r"[A-Za-z]{1,40}_[0-9][0-9.e-]{0,8}(?![^/,_])"  # As seed_3, where the number alone would say nothing.
_PART = re.compile(rf"{DATE.pattern}|{_WORD}(?:_{_WORD}){{0,2}}=[^,/_]*|{_NAMED_NUMBER}|[^/,_]+")


@lru_cache(maxsize=4)
def short_labels(labels: tuple[str, ...], longest: int = _LONG) -> dict[str, str]:
    """Only those that change. They still differ from each other, and from all the rest."""
    found = _differences(long := _long_ones(labels, longest))
    for split in (str.partition, str.rpartition):  # Then among their source's, and among their folder's.
        folders: defaultdict[str, list[str]] = defaultdict(list)
        for label in long:
            folders[split(label, "/")[0]].append(label)
        for folder, own in folders.items():
            if len(own) > 1 and not (folder and len(own) == len(long)):
                nearer = {label: f"{folder}/{short}".lstrip("/") for label, short in _differences(own).items()}
                found |= nearer if sum(map(len, nearer.values())) < sum(len(found[label]) for label in own) else {}
    counts = Counter(found.get(label, label) for label in labels)
    return {label: short for label, short in found.items() if short and short != label and counts[short] == 1}


def _long_ones(labels: tuple[str, ...], longest: int) -> list[str]:
    """With those of the same build that are a little shorter, or the long ones would lose what sets them apart."""
    if all(len(label) <= longest for label in labels):
        return []
    builds = {label: (label.count("/"), len(_PART.findall(label))) for label in labels if len(label) > longest * 3 // 4}
    long = {build for label, build in builds.items() if len(label) > longest}
    return [label for label, build in builds.items() if build in long]


def _differences(labels: list[str]) -> dict[str, str]:
    """Dates go too, unless nothing else tells them apart."""
    parts = {label: list(_PART.finditer(label)) for label in labels}
    counts = Counter(text for own in parts.values() for text in {part[0] for part in own})
    if len(labels) < 2:
        return {label: label for label in labels}
    for keeps_dates in (False, True):
        found = {
            label: _joined(
                [one for one in own if counts[one[0]] < len(labels) and (keeps_dates or not DATE.fullmatch(one[0]))]
            )
            for label, own in parts.items()
        }
        if all(found.values()) and len(set(found.values())) == len(found):
            break
    return found


def _joined(parts: list[re.Match[str]]) -> str:
    """Neighbours keep the mark that was between them."""
    text, end = "", -2
    for part in parts:
        text += (part.string[end] if part.start() == end + 1 else " ") + part[0]
        end = part.end()
    return text.strip()
