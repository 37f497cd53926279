"""The sounds of one step, each in a lane of its own."""

from collections.abc import Sequence

import numpy as np

from tbdesk.charts.figure import Axis, Figure, Range, Sample, Unit
from tbdesk.charts.lines import LineLayer, Points
from tbdesk.features.media.figures.cards import MediaCard
from tbdesk.model.colours import with_dash
from tbdesk.model.media import Sound
from tbdesk.model.text import counted

MOST_LANES, _PITCH = 16, 2.3


class _Lane(LineLayer):
    def __init__(self, label: str, slot: int, sound: Sound, channel: int, level: float) -> None:
        self._level, values = level, sound.samples[:, channel].astype(np.float64)
        numbers = np.arange(len(values))
        points = Points(numbers / sound.rate, values + level, None, numbers, bool(np.isfinite(values).all()))
        super().__init__(label, label, slot, [points])

    def nearest(self, x: float, y: float) -> Sample | None:
        sample = super().nearest(x, y)
        return sample and sample._replace(value=sample.value - self._level, height=sample.value)

    def extremes(self, within: Range) -> list[Sample]:
        return []


def waveform_figure(card: MediaCard, step: int, sounds: Sequence[tuple[str, Sound]], notes: Sequence[str]) -> Figure:
    """It takes long for a long sound, so it is not for the GUI thread."""
    lanes = [(name, sound, channel) for name, sound in sounds for channel in range(sound.samples.shape[1])]
    notes = [*notes, *[f"Only the first {MOST_LANES} channels are drawn"] * (len(lanes) > MOST_LANES)]
    layers, ticks, slot = [], [], with_dash(card.entries[0].slot, 0)
    for place, (name, sound, channel) in enumerate(lanes[:MOST_LANES]):
        side = (
            "" if (channels := sound.samples.shape[1]) == 1 else "LR"[channel] if channels == 2 else f"#{channel + 1}"
        )
        ticks.append((-_PITCH * place, label := f"{name} {side}".strip()))
        layers.append(_Lane(label or "Amplitude", slot, sound, channel, -_PITCH * place))
    ticks = ticks[::-1] if len(ticks) > 1 else [(-1.0, "-1"), (0.0, "0"), (1.0, "1")]
    rates = " and ".join(f"{rate:,}" for rate in sorted({sound.rate for _, sound in sounds}))
    y = Axis("Amplitude", extent=(-_PITCH * (len(layers) - 0.5), _PITCH / 2), ticks=tuple(ticks))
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
