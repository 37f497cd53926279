"""The runs that tests/data/released_filters.json was made with. Changing them makes that file wrong."""

import random

from tbdesk.model.metrics import Metric

# Some of these names look like numbers, operators, functions or keywords.
NAMES = ["lr", "val/loss", "top-1", "a*b", "a+b", "-x", "-", "*", "2", "1e3", "exp", "min", "and", "inf", "a b", "x/2"]
VALUES = [None, 0, 1, 2.0, -3, 1e-3, float("nan"), float("inf"), True, "adam", "Adam", "2", "lr", "-", "a*b", "2*3"]
WORDS = [*NAMES, "0", "1", "-3", "+2", "1e-3", "1_0", ".5", "true", "nan", "none", "adam", "2*3", "or", "not", "/", ""]
SYMBOLS = ["<", "<=", ">", ">=", "==", "!=", "=", "~"]
RUNS = range(24)


def lookup_with(error):
    def lookup(column):
        if (column.tag if isinstance(column, Metric) else column) not in NAMES:
            raise error("there is no such column")
        return lambda run: random.Random(f"{column} {run}").choice(VALUES)

    return lookup
