"""Flags as keyword arguments."""

import argparse
import re
from datetime import date

import numpy as np
import pytest

from tbdesk.logs.drawing import plot_parser
from tbdesk.logs.keywords import KeywordParser


@pytest.fixture(scope="module")
def parser():
    parser = KeywordParser("draw")
    add = parser.add_argument
    add("--log-y", action="store_true")
    add("--no-counts", action="store_true")
    add("--captions", action=argparse.BooleanOptionalAction)
    add("--colour-by", "--color-by", metavar="COLUMN", help="at most 100%% of them")
    add("--legend", choices=["below", "none"])
    add("--tags", metavar="REGEX")
    add("--step", type=int, metavar="N")
    add("--size", metavar="WxH")
    add("--limits", metavar="LOW:HIGH")
    add("--order", metavar="A,B")
    add("--point", nargs=2, type=float)
    add("--label", action="append", metavar="NAME=TEXT")
    add("--hline", action="append", metavar="Y[=TEXT]")
    return parser


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"log_y": True, "tags": None}, {"log_y": True}),
        ({"log_y": np.False_}, {}),
        ({"counts": False}, {"no_counts": True}),
        ({"counts": True}, {}),
        ({"no_counts": True}, {"no_counts": True}),
        ({"captions": False}, {"captions": False}),
        ({"captions": True}, {"captions": True}),
        ({"no_captions": True}, {"captions": False}),
        ({"color_by": "-x"}, {"colour_by": "-x"}),
        ({"colour_by": ""}, {"colour_by": ""}),
        ({"colour_by": date(2024, 3, 1)}, {"colour_by": "2024-03-01"}),
        ({"legend": False}, {"legend": "none"}),
        ({"tags": re.compile("LOSS", re.IGNORECASE)}, {"tags": "(?i)LOSS"}),
        ({"tags": ["a.b", "c"]}, {"tags": r"^(?:a\.b|c)$"}),
        ({"step": 1e6}, {"step": 1_000_000}),
        ({"step": np.int64(-3)}, {"step": -3}),
        ({"size": (800, 600)}, {"size": "800x600"}),
        ({"size": np.array([6.5, 3])}, {"size": "6.5x3in"}),
        ({"limits": (-1e-5, None)}, {"limits": "-1e-05:"}),
        ({"order": ["b", "a"]}, {"order": "b,a"}),
        ({"point": (1, 2.5)}, {"point": [1, 2.5]}),
        ({"label": "a=A"}, {"label": ["a=A"]}),
        ({"labels": {"a": "A", "b": "B"}}, {"label": ["a=A", "b=B"]}),
        ({"hline": -0.5}, {"hline": ["-0.5"]}),
        ({"hline": [0, (1, "human")]}, {"hline": ["0", "1=human"]}),
    ],
)
def test_natural_values_set_the_flags(parser, options, flags):
    assert vars(parser.parse_args(parser.words_for(options))) == vars(parser.parse_args([])) | flags


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"tag": "a"}, TypeError, "draw() has no argument `tag`. Did you mean `tags`? Its arguments are: captions, "),
        ({"log_y": "no"}, TypeError, "`log_y` takes True or False, not 'no'"),
        ({"log_y": np.ones(2)}, TypeError, "`log_y` takes True or False"),
        ({"colour_by": ["a"]}, TypeError, "`colour_by` takes COLUMN (at most 100% of them), not ['a']"),
        ({"legend": True}, TypeError, "`legend` takes one of below, none, not True"),
        ({"order": {"a": 1}}, TypeError, "`order` takes A,B, not {'a': 1}"),
        ({"legend": "top"}, ValueError, "argument `legend`: invalid choice: 'top' (choose from "),
        ({"step": 1.5}, ValueError, "argument `step`: invalid int value: '1.5'"),
    ],
)
def test_a_wrong_argument_says_what_would_work_and_prints_nothing(parser, options, kind, message, capsys):
    with pytest.raises(kind, match=re.escape(message)):
        parser.parse_args(parser.words_for(options))
    assert capsys.readouterr() == ("", "")


def test_every_choice_and_switch_of_plot_is_an_argument():
    parser = plot_parser()
    assert len(parser._actions) > 40
    for action in parser._actions:
        name = action.option_strings[0].removeprefix("--").replace("-", "_")
        for value in [True] if action.nargs == 0 else action.choices or []:
            flags = parser.parse_args(parser.words_for({name: value}))
            assert getattr(flags, action.dest) not in (None, action.default) or value == action.default, name
