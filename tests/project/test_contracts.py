"""An import contract that cannot fail checks nothing, so each is broken once."""

import inspect
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import tbdesk.writers
from tests.support.places import ROOT

BREACHES = [
    ("layers", "model/problem.py", "import tbdesk.storage.local"),
    ("layers", "loading/session.py", "import tbdesk.features.registry"),
    ("layers", "features/jobs/ui/memory.py", "import tbdesk.app.workbench"),
    ("features", "features/jobs/model.py", "import tbdesk.features.traces.model"),
    ("app", "app/window.py", "import tbdesk.features.jobs.model"),
    ("records", "features/jobs/feature.py", "import tbdesk.series.reduction"),
    ("qt", "features/jobs/figures/memory.py", "from PySide6 import QtCore"),
    ("qt", "cli/plot.py", "import pyqtgraph"),
    ("pandas", "features/jobs/report.py", "import pandas"),
    ("peers", "writers.py", "import tensorboard"),
]


def test_every_contract_is_broken_once_and_has_no_exception():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    assert {contract["id"] for contract in contracts} == {breach[0] for breach in BREACHES}
    assert [key for contract in contracts for key in contract if key.startswith("ignore")] == []


@pytest.mark.integration
@pytest.mark.parametrize(("contract", "module", "line"), BREACHES)
def test_each_contract_can_fail(tmp_path, contract, module, line):
    shutil.copytree(ROOT / "tbdesk", tmp_path / "tbdesk")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with (tmp_path / "tbdesk" / module).open("a") as file:
        file.write(f"\n{line}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--contract", contract, "--no-cache"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "0 kept, 1 broken" in done.stdout) == (1, True)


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
