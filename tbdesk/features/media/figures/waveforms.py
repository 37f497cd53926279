"""Draws the waveforms of one step, with a lane for each channel of each clip."""

from collections.abc import Sequence

import numpy as np

from tbdesk.charts.cards import MediaCard
from tbdesk.charts.figure import Axis, Figure, Range, Sample, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.model.colours import with_dash
from tbdesk.model.media import Sound
from tbdesk.model.text import counted

MAX_LANES = 16
_LANE_SPACING = 2.3


class _Lane(LineLayer):
    def __init__(self, label: str, slot: int, sound: Sound, channel: int, level: float) -> None:
        self._level = level
        values = sound.samples[:, channel].astype(np.float64)
        numbers = np.arange(len(values))
        points = Points(numbers / sound.rate, values + level, None, numbers, bool(np.isfinite(values).all()))
        super().__init__(label, label, slot, [points])

    def nearest(self, x: float, y: float) -> Sample | None:
        sample = super().nearest(x, y)
        return sample._replace(value=sample.value - self._level, height=sample.value) if sample else None

    def extremes(self, within: Range) -> list[Sample]:
        return []


def _channel_name(sound: Sound, channel: int) -> str:
    count = sound.samples.shape[1]
    if count == 1:
        return ""
    return "LR"[channel] if count == 2 else f"#{channel + 1}"


def waveform_figure(card: MediaCard, step: int, sounds: Sequence[tuple[str, Sound]], notes: Sequence[str]) -> Figure:
    """This is slow for a long clip, so do not call it on the GUI thread."""
    lanes = [(name, sound, channel) for name, sound in sounds for channel in range(sound.samples.shape[1])]
    if len(lanes) > MAX_LANES:
        notes = [*notes, f"Only the first {MAX_LANES} channels are drawn"]
    slot = with_dash(card.entries[0].slot, 0)
    layers, ticks = [], []
    for index, (name, sound, channel) in enumerate(lanes[:MAX_LANES]):
        label = f"{name} {_channel_name(sound, channel)}".strip()
        level = -_LANE_SPACING * index
        ticks.append((level, label))
        layers.append(_Lane(label or "Amplitude", slot, sound, channel, level))
    ticks = ticks[::-1] if len(ticks) > 1 else [(-1.0, "-1"), (0.0, "0"), (1.0, "1")]
    rates = " and ".join(f"{rate:,}" for rate in sorted({sound.rate for _, sound in sounds}))
    y = Axis("Amplitude", extent=(-_LANE_SPACING * (len(layers) - 0.5), _LANE_SPACING / 2), ticks=tuple(ticks))
    subtitle = f"Step {step:,} · {counted(len(sounds), 'clip')} · {rates} Hz"
    return Figure(
        card.title,
        Axis("Time", Unit.DURATION),
        y,
        tuple(layers),
        notes=tuple(notes[:2]),
        index_label="Sample",
        legend=(),
        subtitle=subtitle,
    )
