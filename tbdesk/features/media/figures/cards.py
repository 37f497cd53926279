"""Which charts a panel of media has."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbdesk.charts.sections import Arrangement, sections
from tbdesk.features.media.analysis.tracks import Track, tracks
from tbdesk.model.run import Kind
from tbdesk.model.text import unused
from tbdesk.runs.selection import ShownRun

_NAMES = {"__run_graph__": "Graph", "__meta_graph__": "Meta graph"}


class RunTrack(NamedTuple):
    track: Track
    key: str
    label: str
    slot: int
    """These three are the run's."""


class MediaCard(NamedTuple):
    title: str
    tag: str
    entries: tuple[RunTrack, ...]


class MediaCards(NamedTuple):
    sections: Arrangement
    by_title: dict[str, MediaCard]

    def steps(self) -> NDArray[np.int64]:
        """Every step that any of them has."""
        distinct = {entry.track.outline: entry.track for card in self.by_title.values() for entry in card.entries}
        return np.unique(np.concatenate([np.empty(0, np.int64), *(track.steps for track in distinct.values())]))


def cards_of(
    shown: Iterable[ShownRun], kinds: Sequence[Kind], matches: Callable[[str], object], overlaid: bool
) -> MediaCards:
    """A card for each tag if runs are `overlaid`. Otherwise runs lie side by side, in a section for each tag."""
    entries: defaultdict[str, list[RunTrack]] = defaultdict(list)
    for run, slot, label in shown:
        for track in (track for kind in kinds for track in tracks(run, kind)):
            if any(map(matches, (name := _NAMES.get(track.name, track.name), *track.tags))):
                entries[name].append(RunTrack(track, run.key, label or run.label, slot))
    found: dict[str, list[str]] = {}
    cards: dict[str, MediaCard] = {}
    is_by_tag = not overlaid and any(len(own) > 1 for own in entries.values())
    tags = [(section, tag) for section, own in sections(entries) for tag in own]
    for section, tag in sorted(tags, key=lambda pair: kinds.index(entries[pair[1]][0].track.kind)):
        for own in [tuple(entries[tag])] if overlaid else [(entry,) for entry in entries[tag]]:
            title = unused(tag if overlaid else f"{tag} · {own[0].label}", cards)
            cards[title] = MediaCard(title, tag, own)
            found.setdefault(tag if is_by_tag else section, []).append(title)
    return MediaCards(list(found.items()), cards)
