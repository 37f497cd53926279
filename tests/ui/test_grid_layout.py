import pytest

from tbdesk.ui.charts.grid_layout import MARGIN, GridLayout
from tbdesk.workspace.charts import ChartSize

WIDTH = 1100


def rows(counts, width=WIDTH, **options):
    """Returns the number of charts in each row, and the part of the row that they fill."""
    sections = [(f"s{index}", [f"s{index}/{n}" for n in range(count)]) for index, count in enumerate(counts)]
    layout = GridLayout(sections, (), width, 700, 30, **options)
    ends = [(len(row.keys), layout.rect(row, len(row.keys) - 1).right()) for row in layout.rows if row.keys]
    return [(charts, round((right - MARGIN) / (width - 2 * MARGIN), 1)) for charts, right in ends]


@pytest.mark.parametrize(
    ("count", "expected"),
    [(1, [(1, 1)]), (2, [(2, 1)]), (4, [(2, 1), (2, 1)]), (5, [(3, 1), (2, 1)]), (8, [(3, 1), (3, 1), (2, 0.7)])],
)
def test_a_small_section_fills_its_rows(count, expected):
    assert rows([3, count]) == [(3, 1), *expected]


def test_three_charts_alone_take_two_rows():
    assert rows([3]) == [(2, 1), (1, 1)]


def test_a_single_chart_does_not_span_a_very_wide_screen():
    assert rows([9, 1], width=3000) == [(9, 1), (1, 0.3)]


def test_a_section_with_a_resized_chart_keeps_the_columns_that_the_size_counts():
    assert rows([3, 2], sizes={"s1/0": ChartSize(2, 1)}) == [(3, 1), (2, 1)]
    assert rows([3, 2], sizes={"s1/0": ChartSize(1, 2)}) == [(3, 1), (2, 0.7)]
