import random
from itertools import combinations

import pytest

from tbdesk.charts.page_layout import ChartNeeds, plan
from tbdesk.charts.picture import PRESETS, PictureOptions

BESIDE, AROUND = 40, 120


def chart(x_name="Time", **changes):
    return ChartNeeds(above=lambda width: 30, ticks_height=20, label_height=25, x_name=x_name)._replace(**changes)


def edges(place):
    bottom = place.plot_top + place.plot_height + (20 if place.has_x_ticks else 0) + (25 if place.has_x_label else 0)
    return place.left, place.top, place.left + place.width, bottom


@pytest.mark.parametrize("count", [1, 2, 7, 12, 120])
@pytest.mark.parametrize("size", [None, (100, 100), (1600, 900), (300, 9000)])
@pytest.mark.parametrize("is_stack", [False, True])
def test_charts_get_what_they_need_and_never_overlap(count, size, is_stack):
    rng = random.Random(count)
    needs = [
        chart(
            rng.choice("aab"),
            min_plot=rng.uniform(50, 140),
            share=rng.choice([240, 900]),
            min_width=rng.randint(150, 400),
        )
        for _ in range(count)
    ]
    sheet = plan(needs, [1] * count if is_stack else [], PictureOptions(size), lambda width: (BESIDE, AROUND))
    assert size in (None, sheet.pixels)
    assert (sheet.charts_height + AROUND) * sheet.zoom == pytest.approx(sheet.pixels[1], abs=1)
    for need, place in zip(needs, sheet.places, strict=True):
        assert place.plot_height >= need.min_plot - 1e-6 and place.width >= need.min_width - 1e-6
        assert edges(place)[2] + BESIDE <= (sheet.pixels[0] + 1) / sheet.zoom
        assert edges(place)[3] <= sheet.charts_height + 1e-6
    for first, second in combinations(map(edges, sheet.places), 2):
        assert min(first[2], second[2]) - max(first[0], second[0]) < 1e-6 or first[3] <= second[1] + 1e-6


def test_a_label_is_shared_by_name_and_ticks_by_range():
    needs = [chart(x_range=1), chart(x_range=1), chart(x_range=2), chart("Other"), chart(None), chart(None)]
    places = plan(needs, [1] * 6, PictureOptions((900, 2000)), lambda width: (0, 0)).places
    assert [place.has_x_label for place in places] == [False, False, True, True, True, True]
    assert [place.has_x_ticks for place in places] == [False, True, True, True, True, True]


def test_a_grid_labels_the_lowest_chart_of_each_column():
    places = plan([chart()] * 5, [], PictureOptions(), lambda width: (0, 0)).places
    assert [place.has_x_label for place in places] == [False, False, True, True, True]
    assert all(place.has_x_ticks for place in places) and len({place.plot_height for place in places}) == 1


def test_a_long_stack_breaks_into_columns_between_its_sections():
    needs = [chart(section=name) for name in "aaabbbccc"]
    sheet = plan(needs, [1] * 9, PRESETS["slide"], lambda width: (0, 0))
    assert [round(place.left / place.width) for place in sheet.places] == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert sheet.points == pytest.approx(16)


@pytest.mark.parametrize("rows", [(), (2, 1)], ids=["grid", "stack"])
def test_a_picture_of_automatic_size_is_as_wide_as_its_charts_need(rows):
    needs = [ChartNeeds(), ChartNeeds(min_width=600), ChartNeeds()]
    layout = plan(needs, rows, PictureOptions(), lambda width: (width / 10, 0))
    room = layout.pixels[0] / layout.zoom * 0.9
    assert layout.places[1].width >= 600
    assert max(place.left + place.width for place in layout.places) <= room + 1
