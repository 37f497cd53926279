import numpy as np
import pytest

from tbdesk.series.array_chunk import ArrayChunk
from tbdesk.series.spikes import high_points, high_points_in

STEPS = np.arange(20_000)
HEALTHY = {
    "decay": lambda rng: 2 + 8 * np.exp(-STEPS / 300) + rng.normal(0, 0.1, len(STEPS)),
    "heavy tail": lambda rng: rng.lognormal(0, 1, len(STEPS)),
    "small batches": lambda rng: rng.exponential(0.1, len(STEPS)),
    "warm-up": lambda rng: np.minimum(STEPS, 2000) * rng.uniform(0.9, 1.1, len(STEPS)),
    "schedule": lambda rng: 0.5 ** (STEPS // 5000) * rng.normal(1, 0.05, len(STEPS)),
    "around zero": lambda rng: rng.normal(0, 1, len(STEPS)),
}


def chunks_of(values, cuts):
    return [ArrayChunk(np.arange(len(part)), np.zeros(len(part)), part) for part in np.split(values, cuts)]


@pytest.mark.parametrize("shape", HEALTHY)
def test_healthy_curves_have_no_spike(shape):
    for seed in range(5):
        assert high_points(HEALTHY[shape](np.random.default_rng(seed))).indices.tolist() == []


def test_a_spike_does_not_hide_the_next_and_nan_is_none():
    values = HEALTHY["decay"](np.random.default_rng(0))
    values[[2000, 2100, 1990, 3000]] = 5, 5, np.nan, np.inf
    assert high_points(values).indices.tolist() == [2000, 2100]


def test_chunks_and_the_start_make_no_difference():
    rng = np.random.default_rng(1)
    values = rng.uniform(1, 1.2, 200_000)
    values[rng.integers(0, len(values), 300)] = 9
    whole = high_points(values).indices
    assert len(whole) > 200
    for _ in range(5):
        chunks, start = chunks_of(values, np.unique(rng.integers(1, len(values), 6))), rng.integers(len(values))
        found = [index for part in high_points_in(chunks, start) for index in part.indices]
        assert found == whole[whole >= start].tolist()


def test_a_calm_chunk_is_not_read():
    class Unreadable:
        size = 1000
        summary = chunks_of(np.linspace(1, 1.4, 1000), [])[0].summary

    assert list(high_points_in([Unreadable()])) == []
