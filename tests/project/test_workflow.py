"""The Build workflow runs only on GitHub, so it must call what also runs, and is tested, on a developer's machine."""

import re
import shlex
import tomllib

import yaml

from tests.support.places import ROOT

JOBS = yaml.safe_load((ROOT / ".github/workflows/build.yml").read_text())["jobs"]


def commands(*jobs):
    steps = (step for job in jobs for step in JOBS[job]["steps"])
    return [shlex.split(line) for step in steps for line in step.get("run", "").splitlines()]


def test_every_target_and_script_exists():
    targets = re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    called = [word for command in commands(*JOBS) if command[0] == "make" for word in command[1:]]
    scripts = [word for command in commands(*JOBS) for word in command if word.startswith(("packaging/", ".ci/"))]
    assert "test-app" in called and set(called) <= set(targets)
    assert scripts and [name for name in scripts if not (ROOT / name).is_file()] == []


def test_it_has_no_list_of_its_own_of_what_the_tests_need():
    installs = [command for command in commands("tests", "app") if "install" in command]
    assert installs == [["python", "-m", "pip", "install", "--editable", ".[dev]"]]


def test_wheels_are_tested_outside_the_image_that_builds_them():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["cibuildwheel"]
    assert "test-command" not in settings
    assert ["python", "packaging/check_install.py", "wheelhouse/*.whl"] in commands("wheels")
