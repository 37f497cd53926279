import ctypes
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbdesk.charts import palette
from tbdesk.charts.figure import Unit
from tbdesk.charts.numbers import parse_position, position_text, value_text
from tbdesk.charts.scale import Scale, is_resolvable
from tbdesk.charts.ticks import ticks
from tbdesk.model.text import natural_key
from tests.support.systems import IS_WINDOWS


@pytest.fixture(autouse=True)
def india_time_zone(monkeypatch):
    read_time_zone = ctypes.cdll.ucrtbase._tzset if IS_WINDOWS else time.tzset
    monkeypatch.setenv("TZ", "IST-5:30")
    read_time_zone()
    yield
    monkeypatch.undo()
    read_time_zone()


def labels(low, high, unit=Unit.NUMBER, log=False):
    return [tick.label for tick in ticks(Scale(low, high, log, 0, 400), unit, 80, lambda text: 6 * len(text))]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((0, 42_000, Unit.COUNT), "0|10k|20k|30k|40k"),
        ((0, 2, Unit.COUNT), "0|1|2"),
        ((1_000_000, 1_000_004, Unit.COUNT), "1,000,000|1,000,001|1,000,002|1,000,003|1,000,004"),
        ((0, 4e-4), "0|1e-4|2e-4|3e-4|4e-4"),
        ((-0.5, 1.5), "-0.5|0|0.5|1|1.5"),
        ((0, 7200, Unit.DURATION), "0|30 min|1 h|1 h 30 min|2 h"),
        ((1e-5, 1, Unit.NUMBER, True), "1e-5|1e-4|1e-3|1e-2|1e-1|1e0"),
        ((0.1, 1e4, Unit.NUMBER, True), "0.1|1|10|100|1k|10k"),
        ((1_700_000_000, 1_700_000_000 + 4 * 3600, Unit.CLOCK), "04:00|05:00|06:00|07:00"),
        ((1_700_000_000, 1_700_000_000 + 4 * 86400, Unit.CLOCK), "Nov 16|Nov 17|Nov 18|Nov 19"),
    ],
)
def test_ticks(arguments, expected):
    assert "|".join(labels(*arguments)) == expected


def test_a_short_axis_keeps_two_labels():
    axis_ticks = ticks(Scale(-0.088, -0.01, False, 0, 100), Unit.NUMBER, 48, lambda text: 6 * len(text) + 14)
    assert [tick.label for tick in axis_ticks] == ["-0.08", "-0.02"]


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(1e-12, 1e3), st.booleans())
def test_every_label_reads_back_as_its_value(low, fraction, log):
    high = low + abs(low) * fraction
    if high < 1e308 and is_resolvable(low, high) and (low > 0 or not log):
        for tick in ticks(Scale(low, high, log, 0, 400), Unit.NUMBER, 80, len):
            assert parse_position(tick.label, Unit.NUMBER) == pytest.approx(tick.value, abs=(high - low) / 100, rel=0)


@pytest.mark.parametrize(
    ("value", "unit"),
    [(12_760, Unit.COUNT), (4830.25, Unit.DURATION), (1_700_000_000.5, Unit.CLOCK), (3e-7, Unit.NUMBER)],
)
def test_a_position_can_be_typed_as_it_is_shown(value, unit):
    assert parse_position(position_text(value, unit), unit) == value


@pytest.mark.parametrize("text", ["0,5", "nan", "1e999", "ten"])
def test_invalid_positions_are_rejected(text):
    with pytest.raises(ValueError):
        parse_position(text, Unit.NUMBER)


def test_values():
    values = (0.10000000149, 1234567.0, 3e-4, float("nan"), float("-inf"))
    assert list(map(value_text, values)) == ["0.1", "1,234,567", "3e-4", "NaN", "−∞"]


def test_fifty_runs_all_look_different():
    assert len({(palette.colour(slot, False), palette.dashes(slot)) for slot in range(50)}) == 50


@pytest.mark.parametrize(
    "names",
    [
        "lr=0 lr=1e-05 lr=0.0001 lr=2.5e-4 lr=0.001 lr=0.003 lr=0.01 lr=1 lr=1.25 lr=1.5 lr=2 lr=10",
        "t1_b t1.5_a t2_a",
        "v1.2 v1.10 v2.0",
        "layer1.2.conv layer1.10.conv layer2.0.conv",
        "h.2.3 h.2.10 h.10.1",
    ],
)
def test_numbers_in_names_sort_by_value(names):
    assert all(natural_key(first) < natural_key(second) for first, second in pairwise(names.split()))
