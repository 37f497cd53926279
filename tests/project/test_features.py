"""A feature costs one folder and one line of the registry."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tbdesk.feature_spec import Lazy
from tbdesk.features.registry import FEATURES
from tests.support import wire
from tests.support.places import DATA, ROOT


@pytest.fixture
def copy(tmp_path):
    """A copy of the package to edit. Python finds it first when it runs in `tmp_path`."""
    shutil.copytree(ROOT / "tbdesk", tmp_path / "tbdesk")
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    return tmp_path / "tbdesk"


def python(copy, *arguments):
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(copy.parent), str(ROOT)])}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=copy.parent, env=variables, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def edit_registry(copy, old, new):
    registry = copy / "features" / "registry.py"
    assert registry.read_text().count(old) == 1
    registry.write_text(registry.read_text().replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize("feature", [one for one in FEATURES if one.name != "runs"], ids=lambda one: one.name)
def test_the_program_works_without_a_feature(copy, feature):
    """Scalars, sweeps and media build on the runs, so that feature is not removed."""
    edit_registry(copy, f'    "{feature.name}",\n', "")
    report = json.loads(python(copy, "-m", "tests.project.without_a_feature", copy.parent))

    others = [other for other in FEATURES if other is not feature]
    assert report["statuses"] == [0, 0] and report["runs"] > 10
    assert set(report["features imported"]) == {"registry", *(other.name for other in others)}
    assert set(report["commands"]).isdisjoint(command.name for command in feature.commands)
    assert {other.info.json_keys[0] for other in others if other.info} <= set(report["info"])
    assert feature.info is None or set(report["info"]).isdisjoint(feature.info.json_keys)
    assert set(report["panels"]).isdisjoint(panel.name for panel in feature.panels)
    assert {one.panels[0].name for one in others if one.panels} <= {*report["panels"], "runs"}

    # The workspace that was applied keeps the options of the missing feature.
    before = json.loads((DATA / "settings/workspace-version-1.tbdesk").read_text())["view"]
    after = json.loads((copy.parent / "saved.tbdesk").read_text())["view"]
    if feature.options:
        assert after.get(feature.options.key) == before.get(feature.options.key)


def test_the_format_that_contributors_are_shown_works(copy):
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    (copy / "features/history").mkdir()
    for name, code in re.findall(r"```python\n# tbdesk/(features/history/\w+\.py)\n(.*?)```", guide, re.DOTALL):
        (copy / name).write_text(code)
    edit_registry(copy, '    "runs",\n', '    "runs",\n    "history",\n')
    for run, text in {"good": '{"loss": [0.9, 0.5], "accuracy": [0.4]}', "bad": '{"loss": [0.9, null]}'}.items():
        (copy.parent / "logs" / run).mkdir(parents=True)
        (copy.parent / "logs" / run / "fit.history").write_text(text)

    rows = python(copy, "-m", "tbdesk", "export", "logs", "-o", "-").splitlines()[1:]
    assert rows == ["good,accuracy,0,nan,0.4", "good,loss,0,nan,0.9", "good,loss,1,nan,0.5"]
    (problem,) = json.loads(python(copy, "-m", "tbdesk", "info", "logs", "--json"))["problems"]
    assert problem["path"].endswith("fit.history") and "is not an object of lists of numbers" in problem["message"]


def lazy_parts(value):
    if isinstance(value, Lazy):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from lazy_parts(item)


@pytest.mark.parametrize("feature", FEATURES, ids=lambda one: one.name)
def test_a_record_names_only_its_own_modules_and_shared_ones(feature):
    """The import contracts cannot see these names."""
    parts = list(lazy_parts(feature))
    allowed = f"tbdesk.features.{feature.name}.", "tbdesk.formats.", "builtins"
    assert parts and all(part.module.startswith(allowed) and callable(part.load()) for part in parts)


def test_reading_event_files_imports_no_parser_or_panel_of_another_feature(copy):
    code = "import sys, tbdesk.cli; tbdesk.cli.run(['info', sys.argv[1]]); print(*sys.modules)"
    wire.write(copy.parent / "logs", wire.scalars(range(3)))
    modules = python(copy, "-c", code, "logs").split()
    assert "tbdesk.features.jobs.reader" in modules
    assert [
        name
        for name in modules
        if re.match(r"numpy|google|PySide6|pandas|tbdesk\.features\.\w+\.(ui|analysis)|.*\.embeddings\.model", name)
    ] == []
