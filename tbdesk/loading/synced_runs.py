"""Shows a run once if a tracker has copied its event files. The event files' run stays, and gains the rest."""

from collections import defaultdict
from collections.abc import Sequence

from tbdesk.formats.run_parts import without_tags
from tbdesk.model.run import ConfigFile, Run, Segment
from tbdesk.model.tracking import SyncedEvents

_SLACK_SECONDS = 5.0  # Event files may give a time in whole seconds, or as a float32.

_EventFiles = dict[str, list[tuple[Run, Segment]]]


def synced_events_of(run: Run) -> list[SyncedEvents]:
    return [extra for extra in run.extras if isinstance(extra, SyncedEvents)]


class SyncedRunMerger:
    def __init__(self) -> None:
        self._merged: dict[tuple[object, ...], Run] = {}
        """The runs that the last call made, by what they were made from. They are reused while that is the same."""

    def merged(self, runs: Sequence[Run]) -> dict[Run, Run | None]:
        """Maps each run of event files to its merged run, and each tracker's run that has such a run to None."""
        index = _EventIndex(runs)
        replaced: dict[Run, Run | None] = {}
        copies: defaultdict[Run, list[tuple[Run, tuple[Run, ...]]]] = defaultdict(list)
        for run in runs:
            if originals := tuple(dict.fromkeys(one for sync in synced_events_of(run) for one in index.runs_for(sync))):
                replaced[run] = None
                for original in originals:
                    copies[original].append((run, originals))
        earlier, self._merged = self._merged, {}
        for original, its_copies in copies.items():
            inputs = (original, *its_copies)
            replaced[original] = self._merged[inputs] = earlier.get(inputs) or _merged(original, its_copies)
        return replaced


class _EventIndex:
    def __init__(self, runs: Sequence[Run]) -> None:
        self._by_name: _EventFiles = defaultdict(list)
        self._by_folder_name: _EventFiles = defaultdict(list)
        for run in runs:
            for segment in run.segments:
                *_, folder_name, name = "", *_words(segment.path)
                if "tfevents" in name and not synced_events_of(run):
                    self._by_name[name].append((run, segment))
                    self._by_folder_name[folder_name].append((run, segment))

    def runs_for(self, sync: SyncedEvents) -> list[Run]:
        """The logs may have been moved, so a folder need only end like the one that the tracker names."""
        named = [file for name in sorted(sync.file_names) for file in self._by_name.get(name, ())]
        own_folder = _words(sync.log_path)[:-1]
        runs = []
        for folder in map(_words, sync.folders):
            candidates = named
            if not sync.file_names:
                in_folder = self._by_folder_name.get((folder or own_folder[:-2] or [""])[-1], ())
                candidates = [(run, segment) for run, segment in in_folder if _is_during(segment, sync)]
            best, best_score = None, (0, 0)
            for run, segment in candidates:
                place = _words(segment.path)[:-1]
                # A tracker that is told "." names no folder.
                score = _common(place[::-1], folder[::-1]) if folder else 1, _common(place, own_folder)
                if score[0] and score > best_score:
                    best, best_score = run, score
            if best:
                runs.append(best)
        # Copying a run's folder may turn its links to the event files into files.
        copied = [
            run for run, segment in named if _words(segment.path)[: len(own_folder) + 1] == [*own_folder, "files"]
        ]
        return runs + copied


def _words(path: str) -> list[str]:
    return [word for word in path.replace("\\", "/").split("/") if word not in ("", ".", "..")]


def _common(first: list[str], second: list[str]) -> int:
    """Returns the number of words that both lists begin with."""
    pairs = list(zip(first, second, strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))


def _is_during(segment: Segment, sync: SyncedEvents) -> bool:
    return sync.start_time - _SLACK_SECONDS <= segment.first_time <= sync.last_time + _SLACK_SECONDS


def _merged(original: Run, copies: list[tuple[Run, tuple[Run, ...]]]) -> Run:
    """Each copy comes with all the runs that it copied. Only the first of those gains the copy's own data."""
    copies = sorted(copies, key=lambda copy: copy[0].tracked.start_time if copy[0].tracked else 0)
    segments, extras, configs = list(original.segments), list(original.extras), []
    rank = max(segment.format_rank for segment in segments) + 1
    for copy, originals in copies:
        part = original.name.rpartition("/")[2] if len(originals) > 1 else ""
        configs.append(ConfigFile(copy.segments[0].path, copy.hparams, part=part))
        if original is originals[0]:
            added = without_tags(list(copy.segments), _repeated_tags(copy, originals), rank)
            segments += [segment._replace(hparams={}) for segment in added]
            extras += [extra for extra in copy.extras if not isinstance(extra, SyncedEvents)]
    return Run(
        original.key,
        original.name,
        original.label,
        segments,
        [*configs, *original.configs],
        extras=extras,
        notes=original.notes,
        tracked=copies[-1][0].tracked,
    )


def _repeated_tags(copy: Run, originals: Sequence[Run]) -> set[str]:
    tags = {tag for run in originals for segment in run.segments for tag, _ in segment.series}
    repeated = {tag for segment in originals[0].segments for tag, _ in segment.series}
    for sync in synced_events_of(copy):
        for tag in sync.tags:
            words = tag.split("/")
            if any("/".join(words[start:]) in tags for start in range(len(words))):
                repeated.add(tag)
    return repeated
