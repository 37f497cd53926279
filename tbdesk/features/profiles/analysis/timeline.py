"""Puts a device's batches and samples on one axis of seconds, from the real time stamps wherever there are any."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbdesk.features.profiles.model import Device, Sampled
from tbdesk.series.reduction import Floats

MIN_SAMPLES = 8
_MIN_WINDOW_SECONDS = 0.05
_MIN_WINDOW_BATCHES = 5


class DeviceTimeline:
    def __init__(self, device: Device) -> None:
        self._device = device
        starts = [float(device.cpu.stamps[0])] if device.cpu else []
        if (batches := device.batches) and batches.stamps is not None:
            waited = 0 if batches.batch_ms is None else np.nan_to_num(batches.batch_ms[0])
            starts.append(float(batches.stamps[0] - waited))
        self._origin = min(starts, default=0.0)
        self.is_nominal = not device.cpu or len(device.cpu.stamps) < 2
        """The queue samples have no time stamps, so they are spaced by the configured sampling interval."""

    @cached_property
    def batches(self) -> Floats | None:
        """The time at which each batch was delivered."""
        if not (batches := self._device.batches):
            return None
        if batches.stamps is not None:
            return self._seconds(batches.stamps)
        return None if batches.batch_ms is None else np.nancumsum(batches.batch_ms) / 1000

    @cached_property
    def samples(self) -> Floats:
        """The times at which the CPU and the queues were sampled."""
        cpu, pipeline = self._device.cpu, self._device.pipeline
        stamped = self._seconds(cpu.stamps) if cpu else np.zeros(1)
        interval = abs((pipeline.interval_ms if pipeline else None) or 1) / 1000
        spacing = interval if self.is_nominal else (stamped[-1] - stamped[0]) / (len(stamped) - 1)
        missing = (pipeline.samples if pipeline else 0) - len(stamped)
        return np.concatenate([stamped, stamped[-1] + spacing * np.arange(1, missing + 1)]) if missing > 0 else stamped

    @cached_property
    def active_samples(self) -> slice:
        """The samples taken while batches flowed. Sampling often continues afterwards, while the queues are idle.

        The batch file or the pipeline file may be missing or cut off. So the range ends at the last batch or at the
        last change of a queue, whichever is later.
        """
        pipeline, batches = self._device.pipeline, self._device.batches
        end = 0
        if not self.is_nominal and batches and batches.stamps is not None and self.batches is not None:
            end = int(self.samples.searchsorted(self.batches.max(), "right"))
        for sizes in (op.queue.sizes for op in (pipeline.ops if pipeline else ()) if op.queue):
            differs = sizes[end:][::-1] != sizes[-1]
            if differs.any():
                end = len(sizes) - int(differs.argmax())
        return slice(0, end if end >= MIN_SAMPLES else len(self.samples))

    @property
    def has_throughput(self) -> bool:
        return self.batches is not None and bool(self.batches[-1] > self.batches[0])

    @cached_property
    def throughput(self) -> tuple[slice, Floats] | None:
        """A range of batches, and the batches per second at each of them, as a moving average.

        The rate comes from the time stamps, because an iterator's batch time excludes the consumer's time.
        """
        times = self.batches
        if times is None or not self.has_throughput:
            return None
        times = np.maximum.accumulate(times)
        window = max(1, min(_MIN_WINDOW_BATCHES, len(times) // 4))
        # The window needs a minimum duration too: stamps are whole milliseconds, and a full queue empties in a burst.
        elapsed = times[-1] - times[0]
        min_seconds = min(max(_MIN_WINDOW_SECONDS, window * elapsed / len(times) / 2), elapsed / 2)
        latest = np.arange(len(times))
        earliest = np.minimum(times.searchsorted(times - min_seconds, "right") - 1, latest - window)
        part = slice(int(earliest.searchsorted(0)), None)
        return part, (latest - earliest)[part] / (times[part] - times[earliest[part]])

    def of(self, series: Sampled) -> Floats:
        """Returns the time of each value of `series`."""
        return self.samples[series.first : series.first + len(series.values)]

    def _seconds(self, stamps: NDArray[Any]) -> Floats:
        seconds = stamps.astype(np.float64)
        seconds -= self._origin
        seconds /= 1000
        return seconds
