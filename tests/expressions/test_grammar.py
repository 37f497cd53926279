"""The grammar of filters and formulas."""

import json
import math
from pathlib import Path

import pytest

from tbdesk.expressions.arithmetic import computed
from tbdesk.expressions.conditions import parse_condition
from tbdesk.expressions.parsing import condition_from, expression_from
from tbdesk.expressions.syntax import BadExpression, Name
from tbdesk.expressions.tokens import written
from tests.support.filters import NAMES, RUNS, lookup_with

KNOWN = {"a": 3.0, "b": 5.0, "val/loss": 2.0, "top-1": 7.0, "layer/2": 11.0, "layer": 100.0, "odd (name)": 13.0}


def test_filters_select_the_runs_that_they_did_before_there_was_arithmetic():
    """The file has random filters, each with the runs that the released parser selected, as the bits of a number."""
    pinned = json.loads((Path(__file__).parents[1] / "data" / "released_filters.json").read_text())
    assert len(pinned) > 500
    for text, selected in pinned.items():
        test = parse_condition(text, lookup_with(BadExpression))
        assert sum(test(run) << run for run in RUNS) == selected, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * 2", 13),
        ("a - b - 1", -3),
        ("a / b / 2", 0.3),
        ("-a ** 2", -9),
        ("2 ** a ** 2", 512),
        ("2**-1", 0.5),
        ("(a + b)/2", 4),
        ("100*top-1", 700),
        ("1-top-1", -6),
        ("1/val/loss", 0.5),
        ("val/loss/2", 1),
        ("layer/2", 11),
        ("1e-3*a+1e+1", 10.003),
        ("1/(a + 1)", 0.25),
        ("1-exp(-a)", 1 - math.exp(-3)),
        ("a -1", 2),
        ("'odd (name)' - \"a\"", 10),
        ("clip(b, -inf, a)", 3),
        ("sqrt(abs(log10(1/10000)))", 2),
        ("a / 0", math.inf),
    ],
)
def test_arithmetic(text, expected):
    tree = expression_from(text, KNOWN.__contains__)
    assert computed(tree, lambda name: KNOWN[name.text]) == pytest.approx(expected)


def test_an_operator_between_names_needs_spaces():
    assert expression_from("a-b", KNOWN.__contains__) == Name("a-b")
    assert expression_from("a/b", KNOWN.__contains__) == Name("a/b")


@pytest.mark.parametrize("name", [*NAMES, *KNOWN, 'say "hi"', "step", "lösung"])
def test_a_written_name_reads_back(name):
    assert expression_from(written(name), {name}.__contains__).text == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("b - a > 1.5", True),
        ("(b - a) * 2 == 4", True),
        ("((a + 1) > b or b > a)", True),
        ("a == b - 2", True),
        ("a == a", False),
        ("a + absent > 0 or a + absent <= 0", False),
        ("a + absent == none", True),
    ],
)
def test_conditions_with_arithmetic(text, expected):
    def lookup(name):
        if name not in (*KNOWN, "absent"):
            raise BadExpression("unknown")
        return lambda run: KNOWN.get(name)

    assert parse_condition(text, lookup)(None) is expected


@pytest.mark.parametrize(
    ("text", "mistake", "message"),
    [
        ("a + * b", "*", "expected a name or a number"),
        ("a b", "b", "expected an operator"),
        ("exp(a", "", "expected “\\)” at the end"),
        ("1 + sin(a)", "sin", "there is no function"),
        ("clip(a, 1)", "clip(a, 1)", "is written as"),
        ("ema(a, 1.5)", "1.5", "weight"),
        ("rolling_mean(a, 2.5)", "2.5", "whole number"),
        ("rolling_mean(a, 1e9)", "1e9", "whole number"),
        ("a + 'b", "'", "not closed"),
        ("__import__('os')", "__import__", "there is no function"),
        ("(" * 500 + "a" + ")" * 500, "(", "nested too deeply"),
        ("-" * 31 + "a", "a", "nested too deeply"),
        ("a" * 2001, "a", "at most 2,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_placed(text, mistake, message):
    with pytest.raises(BadExpression, match=message) as caught:
        expression_from(text, KNOWN.__contains__)
    assert text[slice(*caught.value.place)] == mistake


def test_a_long_text_is_parsed_or_refused():
    for text in ["1+" * 999 + "1", "2**" * 600 + "2", "not " * 499, "1" * 1999 + "x", "a/" * 1000]:
        for parse in (condition_from, expression_from):
            try:
                parse(text, NAMES.__contains__)
            except BadExpression as error:
                assert 0 <= error.place[0] <= error.place[1] <= len(text), text
