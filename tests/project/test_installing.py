"""Installs as users make them, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.places import DATA, ROOT

pytestmark = pytest.mark.slow

CHECK = """
import sys, tbdesk.kernel
from PySide6.QtWidgets import QApplication
from tbdesk.app import window
from tbdesk.ui import theme
application = QApplication([])
shown = window.MainWindow()
assert str(theme.RESOURCES).startswith(sys.argv[1]) and not theme.icon("tbdesk").pixmap(16).isNull()
shown.close()
print(tbdesk.kernel.default().NAME)
"""


def run(*command, cwd, **variables):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A git repository of the working tree, and the sdist and wheel made from it."""
    folder = tmp_path_factory.mktemp("built")
    source = folder / "source"
    for name in ("tbdesk", "resources"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
        run("git", *command.split(), cwd=source)
    run(sys.executable, "-m", "build", "--outdir", folder, source, cwd=folder)
    return {
        "wheel": next(folder.glob("*abi3*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
        "git": f"git+file://{source}",
    }


@pytest.mark.parametrize(
    ("form", "variables", "reader"),
    [("wheel", {}, "native"), ("git", {}, "native"), ("sdist", {"CC": "false"}, "python")],
    ids=["wheel", "git", "sdist with no compiler"],
)
def test_it_installs_with_its_resources(built, tmp_path, form, variables, reader):
    target = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-cache-dir", "--target", target]
    run(*pip, built[form], cwd=tmp_path, **variables)
    # The checkout's own editable install must not fill in for anything that is missing.
    alone = "import sys; sys.meta_path[:] = [one for one in sys.meta_path if 'editable' not in repr(one).lower()]"
    assert run(sys.executable, "-c", alone + CHECK, target, cwd=tmp_path, PYTHONPATH=str(target)) == f"{reader}\n"


@pytest.mark.parametrize("oldest", [False, True])
def test_a_fresh_environment_gets_all_that_it_needs(built, tmp_path, oldest):
    pins = ["protobuf==4.25.*", "numpy==1.26.*", "pandas==2.1.*", "pyqtgraph==0.13.7", "PySide6-Essentials==6.8.*"]
    if oldest and sys.version_info >= (3, 13):
        pytest.skip("the oldest dependencies have no wheels for this Python")
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run("env/bin/pip", "install", built["sdist"], *(pins if oldest else []), cwd=tmp_path)
    assert "tensorboard" not in run("env/bin/pip", "list", cwd=tmp_path).lower()
    assert run("env/bin/python", "-c", CHECK, tmp_path, cwd=tmp_path) == "native\n"
    run("env/bin/tbdesk", "demo", "--out", "demo", cwd=tmp_path)
    run("env/bin/tbdesk", "plot", "demo", DATA / "tf2_summary", "-o", "a.png", "--strict", cwd=tmp_path)
    assert (tmp_path / "a.png").stat().st_size > 100_000
    code = "import tbdesk; print(tbdesk.load('demo').scalars(tags='lr', runs='adamw', wide=True).shape)"
    assert run("env/bin/python", "-c", code, cwd=tmp_path) == "(242, 3)\n"
