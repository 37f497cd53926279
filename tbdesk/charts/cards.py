"""Decides which charts a media panel has."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.sections import Arrangement, sections
from tbdesk.model.run import Kind
from tbdesk.model.text import unique_name
from tbdesk.runs.selection import ShownRun
from tbdesk.runs.tracks import Track, tracks

_DISPLAY_NAMES = {"__run_graph__": "Graph", "__meta_graph__": "Meta graph"}


class RunTrack(NamedTuple):
    """A track, with the key, label and colour slot of its run."""

    track: Track
    key: str
    label: str
    slot: int


class MediaCard(NamedTuple):
    title: str
    tag: str
    entries: tuple[RunTrack, ...]


class MediaCards(NamedTuple):
    sections: Arrangement
    by_title: dict[str, MediaCard]

    def steps(self) -> NDArray[np.int64]:
        """Returns every step that any card has."""
        distinct = {entry.track.step_summary: entry.track for card in self.by_title.values() for entry in card.entries}
        return np.unique(np.concatenate([np.empty(0, np.int64), *(track.steps for track in distinct.values())]))


def cards_of(
    shown: Iterable[ShownRun], kinds: Sequence[Kind], matches: Callable[[str], object], overlaid: bool
) -> MediaCards:
    """Makes a card for each tag if runs are `overlaid`. Otherwise each run has a card, in a section for each tag."""
    entries: defaultdict[str, list[RunTrack]] = defaultdict(list)
    for run, slot, label, *_ in shown:
        for track in (track for kind in kinds for track in tracks(run, kind)):
            name = _DISPLAY_NAMES.get(track.name, track.name)
            if any(map(matches, (name, *track.tags))):
                entries[name].append(RunTrack(track, run.key, label or run.label, slot))
    section_titles: dict[str, list[str]] = {}
    cards: dict[str, MediaCard] = {}
    is_by_tag = not overlaid and any(len(tag_entries) > 1 for tag_entries in entries.values())
    tags = [(section, tag) for section, section_tags in sections(entries) for tag in section_tags]
    for section, tag in sorted(tags, key=lambda pair: kinds.index(entries[pair[1]][0].track.kind)):
        groups = [tuple(entries[tag])] if overlaid else [(entry,) for entry in entries[tag]]
        for group in groups:
            title = unique_name(tag if overlaid else f"{tag} · {group[0].label}", cards)
            cards[title] = MediaCard(title, tag, group)
            section_titles.setdefault(tag if is_by_tag else section, []).append(title)
    return MediaCards(list(section_titles.items()), cards)
