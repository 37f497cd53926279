"""Checks a sample against its expected.json, whose keys are explained in the README of the everyday samples."""

import contextlib
import io
import itertools
import json
import re

import pandas as pd
import pytest

from tbdesk import cli


def output_of(*arguments):
    """Runs a command in this process, and returns what it printed to standard output and to standard error."""
    out, err = io.TextIOWrapper(io.BytesIO(), newline="\n", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = cli.run(list(map(str, arguments)))
    assert status == 0, err.getvalue()
    return out.buffer.getvalue().decode(), err.getvalue()


def check_case(folder):
    expected = json.loads((folder / "expected.json").read_text())
    arguments = [folder / expected["open"], *expected.get("flags", [])]
    if "command" in expected:
        check_part(json.loads(output_of(expected["command"], *arguments, "--json")[0]), expected["json"])
        return
    info = json.loads(output_of("info", *arguments, "--json")[0])
    assert len(info["runs"]) == expected.get("runs", len(info["runs"])), list(info["runs"])
    if "no_tag" in expected:
        tags = [tag for run in info["runs"].values() for tag in run["tags"]]
        assert [tag for tag in tags if re.search(expected["no_tag"], tag, re.IGNORECASE)] == []
    if "not_said" in expected:
        assert not re.search(expected["not_said"], "".join(output_of("info", *arguments)), re.IGNORECASE)
    for name, hparams in expected.get("hparams", {}).items():
        check_part(next(run["hparams"] for own_name, run in info["runs"].items() if name in own_name), hparams)
    if "groups" in expected:
        assert table_of(*arguments, "--group-seeds").group.nunique() == expected["groups"]
    if "series" in expected:
        curves = dict(list(table_of(*arguments).groupby(["run", "tag"], sort=False)))
        for series in expected["series"]:
            check_series(curves, series)


def table_of(*arguments):
    return pd.read_csv(io.StringIO(output_of("export", *arguments, "-o", "-")[0]), dtype={"run": str, "tag": str})


def check_series(curves, series):
    def fits(rows):
        steps = rows.step.tolist()
        return (
            len(rows) == series["count"]
            and rows.value.iloc[-1] == pytest.approx(series["last_value"], rel=1e-5)
            and series.get("last_step") in (None, steps[-1])
            and (not series.get("rising") or all(a < b for a, b in itertools.pairwise(steps)))
        )

    candidates = {
        (run, tag): rows
        for (run, tag), rows in curves.items()
        if (series["run"] or "") in run and re.search(series["tag"], tag, re.IGNORECASE)
    }
    found = {key: (len(rows), rows.step.iloc[-1], rows.value.iloc[-1]) for key, rows in candidates.items()}
    assert any(map(fits, candidates.values())), (series, found or list(curves))


def check_part(actual, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            check_part(actual[key], value)
    elif isinstance(expected, list):
        assert len(actual) >= len(expected)
        for actual_item, item in zip(actual, expected, strict=False):
            check_part(actual_item, item)
    else:
        assert actual == (pytest.approx(expected, rel=1e-5) if isinstance(expected, float) else expected)
