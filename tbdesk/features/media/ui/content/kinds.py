"""For each kind of media: what a chart needs at a step, how to load that, and how to make its figure."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

from tbdesk.charts.cards import MediaCard, RunTrack
from tbdesk.charts.figure import Figure
from tbdesk.features.media.analysis.distributions import Distributions
from tbdesk.features.media.analysis.pr_curves import pr_curve
from tbdesk.features.media.analysis.texts import as_rows
from tbdesk.features.media.figures.histograms import histogram_figure, histogram_notes
from tbdesk.features.media.figures.pr_curves import ShownPrCurve, pr_figure
from tbdesk.features.media.figures.waveforms import MAX_LANES, waveform_figure
from tbdesk.features.media.options import MediaOptions
from tbdesk.features.media.ui.content.documents import MAX_CHARACTERS, Passage, TextPage, write_passages
from tbdesk.features.media.ui.content.images import MAX_SAMPLES, image_figure
from tbdesk.features.media.ui.content.tensors import TensorSheet
from tbdesk.formats.clips import sound_in
from tbdesk.formats.events.media import pr_curve_at, sounds_at, tensor_at
from tbdesk.model.media import Clip, MediaError, MediaPoint
from tbdesk.ui.charts.placeholder import Placeholder, error_message_for, scene_figure
from tbdesk.ui.media_fetcher import LoadedMedia, MediaRequest

_MAX_AUDIO_SAMPLES = 20_000_000


class NumberedClip(NamedTuple):
    number: int
    """From 1. A record that cannot be read counts as one sample."""
    point: MediaPoint
    clip: Clip


Requester = Callable[[MediaCard, int | None, MediaOptions], MediaRequest]


def _fixed(figure: Figure, nbytes: int = 1000, data: Any = None) -> LoadedMedia:
    """Wraps a figure that depends on neither the cursor nor the options."""
    return LoadedMedia(lambda step, options: figure, nbytes, data)


def points_of(entry: RunTrack, step: int | None) -> tuple[MediaPoint, ...]:
    return tuple(map(entry.track.point, entry.track.rows_at(step)[-MAX_SAMPLES:]))


def _cache_key(card: MediaCard, step: int | None) -> Hashable:
    """The key has the `repr` of a point, because its wall time may be NaN, which is not equal to itself."""
    entry_points = (points_of(entry, step) for entry in card.entries)
    return (
        card.title,
        *(entry[1:] for entry in card.entries),
        *((len(points), repr(points[-1])) for points in entry_points),
    )


def _error_placeholder(card: MediaCard, point: MediaPoint, error: MediaError) -> LoadedMedia:
    return _fixed(scene_figure(card.title, Placeholder(error_message_for(point, error)), f"Step {point.step:,}"))


def _histograms(card: MediaCard, step: int | None, options: MediaOptions) -> MediaRequest:
    def load(earlier: LoadedMedia | None) -> LoadedMedia:
        data = Distributions(card.entries[0].track, earlier.data if earlier else None)
        if not data.histograms:
            scene = Placeholder("None of the histograms can be drawn." if data.flagged else "Every histogram is empty.")
            return _fixed(scene_figure(card.title, scene, notes=histogram_notes(data)))
        return LoadedMedia(
            lambda step, options: histogram_figure(card, data, options.histograms, step), data.nbytes, data
        )

    return MediaRequest(card, load)


def _images(card: MediaCard, step: int | None, options: MediaOptions) -> MediaRequest:
    def load(_: LoadedMedia | None) -> LoadedMedia:
        points = points_of(card.entries[0], step)
        unread = len(card.entries[0].track.rows_at(step)) - len(points)
        figure = image_figure(card.title, points, options.brightness, options.contrast, unread)
        return _fixed(figure, getattr(figure.scene, "nbytes", 1000))

    return MediaRequest((_cache_key(card, step), options.brightness, options.contrast), load)


def _audio(card: MediaCard, step: int | None, options: MediaOptions) -> MediaRequest:
    def load(_: LoadedMedia | None) -> LoadedMedia:
        clips: list[NumberedClip] = []
        notes: list[str] = []
        sounds = []
        remaining = _MAX_AUDIO_SAMPLES
        points = points_of(card.entries[0], step)
        for point in points:
            try:
                for clip in sounds_at(point):
                    clips.append(NumberedClip(len(clips) + len(notes) + 1, point, clip))
            except MediaError as error:
                notes.append(error_message_for(point, error))
        is_only_sample = len(clips) + len(notes) == 1
        for number, point, clip in clips[: MAX_LANES + 1]:
            try:
                remaining -= len(clip.data) // 2
                if remaining < 0:
                    raise MediaError("the clip is too long to draw, but can be played and saved")
                default_label = "" if is_only_sample else str(number)
                sounds.append((clip.label or default_label, sound_in(clip.data)))
            except MediaError as error:
                notes.append(error_message_for(point, error))
        if sounds:
            figure = waveform_figure(card, points[0].step, sounds, notes)
        else:
            message = notes[0] if notes else "No audio was logged at this step."
            figure = scene_figure(card.title, Placeholder(message), f"Step {points[0].step:,}")
        nbytes = sum(len(clip.data) for _, _, clip in clips) + sum(7 * sound.samples.nbytes for _, sound in sounds)
        return _fixed(figure, nbytes, clips)

    return MediaRequest(_cache_key(card, step), load)


def _pr_curves(card: MediaCard, step: int | None, options: MediaOptions) -> MediaRequest:
    def load(_: LoadedMedia | None) -> LoadedMedia:
        curves, notes = [], []
        for entry in card.entries:
            point = points_of(entry, step)[-1]
            try:
                curves.append(ShownPrCurve(entry, point.step, pr_curve(pr_curve_at(point))))
            except MediaError as error:
                notes.append(f"{entry.label}: {error_message_for(point, error)}")
        nbytes = sum(2000 + 12 * curve.recall.nbytes for _, _, curve in curves)
        return _fixed(pr_figure(card.title, curves, notes), nbytes)

    return MediaRequest(_cache_key(card, step), load)


def _text(card: MediaCard, step: int | None, options: MediaOptions) -> MediaRequest:
    def load(_: LoadedMedia | None) -> LoadedMedia:
        passages = []
        size = 0
        for entry in card.entries:
            if size > MAX_CHARACTERS:
                break
            for point in points_of(entry, step):
                try:
                    rows: list[list[str]] | str = as_rows(tensor_at(point).array)
                    size += sum(len(cell) + 20 for row in rows for cell in row)
                except MediaError as error:
                    rows = error_message_for(point, error)
                passages.append(Passage(f"{entry.label} · step {point.step:,}", rows, is_raw=point.source is not None))

        def figure(step: int | None, options: MediaOptions) -> Figure:
            return scene_figure(
                card.title, TextPage(lambda page, theme: write_passages(page, passages, options.raw_text, theme))
            )

        return LoadedMedia(figure, 1000 + 2 * size, passages)

    return MediaRequest(_cache_key(card, step), load)


def _last_point(
    make: Callable[[MediaCard, MediaPoint], LoadedMedia], card: MediaCard, step: int | None, options: MediaOptions
) -> MediaRequest:
    def load(_: LoadedMedia | None) -> LoadedMedia:
        point = points_of(card.entries[0], step)[-1]
        try:
            return make(card, point)
        except MediaError as error:
            return _error_placeholder(card, point, error)

    return MediaRequest(_cache_key(card, step), load)


def _tensor(card: MediaCard, point: MediaPoint) -> LoadedMedia:
    sheet = TensorSheet(tensor_at(point))
    return _fixed(
        scene_figure(card.title, sheet, " · ".join([f"Step {point.step:,}", *sheet.facts])), sheet.nbytes, sheet
    )


REQUESTERS: dict[str, Requester] = {
    "histograms": _histograms,
    "images": _images,
    "text": _text,
    "audio": _audio,
    "pr-curves": _pr_curves,
    "tensors": partial(_last_point, _tensor),
}


def saved_figure(name: str, card: MediaCard, step: int | None, options: MediaOptions) -> Callable[[], Figure]:
    return lambda: REQUESTERS[name](card, step, options).load(None).figure(step, options)
