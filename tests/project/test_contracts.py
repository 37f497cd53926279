"""An import contract that cannot fail checks nothing, so each is broken once."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

import tbdesk.writers
from tests.support.places import ROOT

CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
LINT_IMPORTS = "from importlinter.cli import lint_imports_command; lint_imports_command()"
BREACHES = [
    ("layers", "model.problem", "tbdesk.storage.local"),
    ("layers", "loading.session", "tbdesk.features.registry"),
    ("layers", "features.jobs.ui.memory", "tbdesk.app.workbench"),
    ("features", "features.jobs.model", "tbdesk.features.traces.model"),
    ("app", "app.window", "tbdesk.features.jobs.model"),
    ("records", "features.jobs.feature", "tbdesk.series.reduction"),
    ("qt", "features.jobs.figures.memory", "PySide6"),
    ("qt", "cli.plot", "pyqtgraph"),
    ("pandas", "features.jobs.report", "pandas"),
    ("peers", "writers", "tensorboard"),
]


def test_every_contract_is_broken_once_and_has_no_exception():
    assert {contract["id"] for contract in CONTRACTS} == {breach[0] for breach in BREACHES}
    assert [key for contract in CONTRACTS for key in contract if key.startswith("ignore")] == []


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    """What the linter says under each contract's id, about a copy of the package that has all the breaches."""
    folder = tmp_path_factory.mktemp("breaches")
    shutil.copytree(ROOT / "tbdesk", folder / "tbdesk", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    for _, module, imported in BREACHES:
        with (folder / "tbdesk" / f"{module.replace('.', '/')}.py").open("a") as file:
            file.write(f"\nimport {imported}\n")
    command = [sys.executable, "-X", "utf8", "-c", LINT_IMPORTS, "--no-cache"]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"COLUMNS": "500"}, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 1
    _, *parts = re.split(r"^(.+)\n-{5,}$", done.stdout, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    return {contract["id"]: sections.get(contract["name"], "") for contract in CONTRACTS}


@pytest.mark.integration
@pytest.mark.parametrize(("contract", "module", "imported"), BREACHES)
def test_each_contract_can_fail(complaints, contract, module, imported):
    assert f"tbdesk.{module} -> {imported} " in complaints[contract]


def test_the_public_surface_is_listed_in_the_docs():
    manual = (ROOT / "docs" / "python.md").read_text()
    for module in (tbdesk, tbdesk.writers):
        for name in module.__all__:
            thing = getattr(module, name)
            has_own_methods = inspect.isclass(thing) and not (
                hasattr(thing, "DESCRIPTOR") or issubclass(thing, int | tuple)
            )
            members = [member for member in dir(thing) if not member.startswith("_")] if has_own_methods else []
            assert [word for word in (name, *members) if word not in manual] == []
