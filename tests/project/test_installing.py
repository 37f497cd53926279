"""Installs as users make them, away from the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.places import ROOT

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
SHOW_RANGES = """
import sys, time
from PySide6.QtWidgets import QApplication
from tbdesk.app.window import MainWindow
application = QApplication([])
window = MainWindow()
window.show()
window.open(sys.argv[1:])
deadline = time.monotonic() + 120
while not getattr(window.docks.panel("plugin:points"), "widget", None) and time.monotonic() < deadline:
    window.docks.bring_forward("plugin:points")
    application.processEvents()
    time.sleep(0.01)
print(window.docks.panel("plugin:points").widget.topLevelItemCount())
window.close()
"""
CHECK_INSTALL = ROOT / "packaging" / "check_install.py"
TEST_TOOLS = (
    *("pytest", "pytest-qt", "hypothesis"),
    *("duckdb", "markdown-it-py", "pillow", "scipy", "selenium", "tensorboardX", "trimesh"),
)
# These test the project's own structure and C code, or need TensorBoard, which does not allow our lowest protobuf.
NOT_ABOUT_DEPENDENCIES = ("project", "kernel", "fuzzing", "formats/test_writers.py")
TESTS_THEN_IMPORTS = """
import importlib.metadata, sys
import pytest
status = pytest.main(sys.argv[1:])
files = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
for package in importlib.metadata.distributions():
    if any(str(file.locate()) in files for file in package.files or ()):
        print(package.name, end=" ")
sys.exit(status)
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


def test_a_fresh_environment_gets_all_that_it_needs(built, tmp_path):
    run(sys.executable, CHECK_INSTALL, built["sdist"], cwd=tmp_path)


def test_the_example_of_a_plugin_opens_its_format_in_a_fresh_environment(built, tmp_path):
    example = shutil.copytree(ROOT / "examples/plugin", tmp_path / "example")
    python, tbdesk = tmp_path / "env/bin/python", tmp_path / "env/bin/tbdesk"
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", python]
    alone = {"cwd": tmp_path, "PYTHONPATH": ""}
    run(*pip, "install", "--no-compile", built["wheel"], example, **alone)

    rows = run(tbdesk, "export", example / "logs", "--strict", "--tags", "loss", "-o", "-", **alone).splitlines()
    assert len(rows) == 13 and rows[1] == "fast,loss,0,nan,2.0"
    assert run(python, "-c", SHOW_RANGES, example / "logs", **alone) == "4\n"

    run(*pip, "uninstall", "--yes", "tbdesk-points", **alone)
    assert run(python, "-c", "import tbdesk; print(tbdesk.load('example/logs').runs)", **alone) == "[]\n"


def lowest_versions(requirements):
    """Returns the lowest version of each package by its name, also of those that only other platforms need."""
    versions = {}
    for requirement in map(Requirement, requirements):
        if requirement.name != "tbdesk":
            bounds = [one.version for one in requirement.specifier if one.operator in (">=", "~=", "==")]
            assert len(bounds) == 1, f"{requirement} needs one lower bound"
            versions[requirement.name] = bounds[0]
    return versions


def test_the_lowest_version_of_every_dependency_works(built, tmp_path):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    if project["requires-python"] != f">={sys.version_info.major}.{sys.version_info.minor}":
        pytest.skip("the lowest versions have wheels only for the oldest Python that tbdesk supports")
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines]
    to_run = lowest_versions([*project["dependencies"], *extras])
    to_build = lowest_versions(settings["build-system"]["requires"])
    pins = [f"{name}=={version}" for name, version in (to_run | to_build).items()]
    python = tmp_path / "env" / "bin" / "python"
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(python, "-m", "pip", "install", *pins, *TEST_TOOLS, cwd=tmp_path)
    run(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", built["sdist"], cwd=tmp_path)
    run(python, CHECK_INSTALL, cwd=tmp_path)
    options = [f"--basetemp={tmp_path / 'tests'}", "-p", "no:cacheprovider", "--quiet", "--tb=short"]
    options += [f"--ignore=tests/{name}" for name in NOT_ABOUT_DEPENDENCIES]
    # openTSNE is imported only by a child process, and only in slow tests.
    tsne_tests = ("tests/features/embeddings/test_projections.py", "-m", "slow", "-k", "tsne")
    assert "1 passed" in run(python, "-m", "pytest", *options, *tsne_tests, cwd=ROOT)
    del to_run["openTSNE"]
    imported = run(python, "-c", TESTS_THEN_IMPORTS, *options, cwd=ROOT).splitlines()[-1].split()
    assert set(map(canonicalize_name, to_run)) - set(map(canonicalize_name, imported)) == set()
