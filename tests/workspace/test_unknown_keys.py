"""A workspace from a later version, or from a tbdesk with more features, loses nothing when it is saved again."""

import json
from dataclasses import replace

import pytest

from tbdesk.model.charts import ChartSpec
from tbdesk.workspace import files
from tbdesk.workspace.runs import PER_RUN_FIELDS
from tests.support.places import DATA
from tests.support.workspaces import read_workspace, write_workspace

VERSION_1 = DATA / "settings" / "workspace-version-1.tbdesk"
NEW = {"list": [1, {"deep": None}], "text": "é"}


def objects_in(value, path=()):
    """The path of every object whose keys are fields, and not names of runs, charts or panels."""
    if isinstance(value, dict):
        by_name = path[-1:] in [(name,) for name in (*PER_RUN_FIELDS, "sizes", "shown", "panels", "axes")]
        if not by_name and path[-3:] != ("panels", "scalars", "charts"):
            yield path
        for key, item in value.items():
            yield from objects_in(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from objects_in(item, (*path, index))


def at(document, path):
    for step in path:
        document = document[step]
    return document


@pytest.fixture
def extended(tmp_path):
    """Version 1 with a new key in every object, and the paths of those objects."""
    document = json.loads(VERSION_1.read_text())
    paths = list(objects_in(document))
    for path in paths:
        at(document, path)["new"] = NEW
    (tmp_path / "later.tbdesk").write_text(json.dumps(document))
    return read_workspace(tmp_path / "later.tbdesk"), paths


def saved(workspace, tmp_path):
    write_workspace(workspace, tmp_path / "saved.tbdesk")
    return json.loads((tmp_path / "saved.tbdesk").read_text())


def test_a_new_key_at_any_depth_is_written_back(extended, tmp_path):
    workspace, paths = extended
    document = saved(workspace, tmp_path)
    assert len(paths) >= 20 and [path for path in paths if at(document, path).get("new") != NEW] == []


def test_a_chart_keeps_its_keys_when_it_moves_and_loses_them_when_it_goes(extended, tmp_path):
    workspace, _ = extended
    scalars = workspace.view.options["scalars"]

    def charts_saved(*charts):
        view = replace(workspace.view, options={"scalars": replace(scalars, charts=charts)})
        return saved(replace(workspace, view=view), tmp_path)["view"]["scalars"]["charts"]

    moved = charts_saved(ChartSpec.of("other"), replace(scalars.charts[0], right=()))
    assert [chart.get("new") for chart in moved] == [None, NEW]
    assert [chart.get("new") for chart in charts_saved(ChartSpec.of("other"))] == [None]


def test_the_options_of_missing_features_are_written_back(tmp_path):
    files.write_workspace(files.read_workspace(str(VERSION_1), {}), str(tmp_path / "saved.tbdesk"), {})
    options = read_workspace(tmp_path / "saved.tbdesk").view.options
    assert options == read_workspace(VERSION_1).view.options and len(options) >= 6


def test_the_window_keeps_them_through_a_change_and_an_undo(app, logs, tmp_path):
    path = tmp_path / "later.tbdesk"
    view = {"formulas": ["a = b"], "scalars": {"options": {"smoothing": 0.2, "kernel": "median"}}}
    path.write_text(json.dumps({"version": 1, "sources": ["logs"], "author": "me", "view": view}))
    app.drop(path)
    app.workbench.linked.filter_tags("a/")
    app.keys("Ctrl+Z")
    app.workbench.linked.filter_tags("b/")
    document = saved(app.window.workspaces.current, tmp_path)
    view = document["view"]
    assert (document["author"], view["formulas"], view["tags"]) == ("me", ["a = b"], "b/")
    assert (view["scalars"]["options"]["kernel"], view["scalars"]["options"]["smoothing"]) == ("median", 0.2)
