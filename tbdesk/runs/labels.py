"""Shortens long run names to the parts that differ."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from tbdesk.model.launches import DATE
from tbdesk.model.pacing import paced

_MAX_LENGTH = 40
_WORD = "[A-Za-z][A-Za-z0-9.]{0,40}"
_NAMED_NUMBER = r"[A-Za-z]{1,40}_[0-9][0-9.e-]{0,8}(?![^/,_])"  # Such as seed_3, where the number alone means nothing.
_PART = re.compile(rf"{DATE.pattern}|{_WORD}(?:_{_WORD}){{0,2}}=[^,/_]*|{_NAMED_NUMBER}|[^/,_]+")


@lru_cache(maxsize=4)
def short_labels(labels: tuple[str, ...], longest: int = _MAX_LENGTH) -> dict[str, str]:
    """Maps each label that can be shortened to its short form, which differs from every other label."""
    long_labels = _long_labels(labels, longest)
    shortened = _differences(long_labels)
    for split in (str.partition, str.rpartition):  # Also compare within each source, and then within each folder.
        folders: defaultdict[str, list[str]] = defaultdict(list)
        for label in long_labels:
            folders[split(label, "/")[0]].append(label)
        for folder, folder_labels in folders.items():
            if len(folder_labels) > 1 and not (folder and len(folder_labels) == len(long_labels)):
                within_folder = {
                    label: f"{folder}/{short}".lstrip("/") for label, short in _differences(folder_labels).items()
                }
                if sum(map(len, within_folder.values())) < sum(len(shortened[label]) for label in folder_labels):
                    shortened.update(within_folder)
    counts = Counter(shortened.get(label, label) for label in labels)
    return {label: short for label, short in shortened.items() if short and short != label and counts[short] == 1}


def _long_labels(labels: tuple[str, ...], longest: int) -> list[str]:
    """Includes slightly shorter labels of the same structure, so that the long ones keep the parts that differ."""
    if all(len(label) <= longest for label in labels):
        return []
    candidates = [label for label in labels if len(label) > longest * 3 // 4]
    structures = {label: (label.count("/"), len(_PART.findall(label))) for label in paced(candidates)}
    long_structures = {structure for label, structure in structures.items() if len(label) > longest}
    return [label for label, structure in structures.items() if structure in long_structures]


def _differences(labels: list[str]) -> dict[str, str]:
    """Removes the parts that all labels share. Also removes dates, unless they are needed to tell the labels apart."""
    parts = {label: list(_PART.finditer(label)) for label in paced(labels)}
    counts = Counter(text for label_parts in paced(parts.values()) for text in {part[0] for part in label_parts})
    if len(labels) < 2:
        return {label: label for label in labels}
    for keeps_dates in (False, True):
        shortened = {}
        for label, label_parts in paced(parts.items()):
            differing = [part for part in label_parts if counts[part[0]] < len(labels)]
            shortened[label] = _joined([part for part in differing if keeps_dates or not DATE.fullmatch(part[0])])
        if all(shortened.values()) and len(set(shortened.values())) == len(shortened):
            break
    return shortened


def _joined(parts: list[re.Match[str]]) -> str:
    """Joins parts with spaces. Parts that were adjacent keep their original separator."""
    text, end = "", -2
    for part in parts:
        text += (part.string[end] if part.start() == end + 1 else " ") + part[0]
        end = part.end()
    return text.strip()
