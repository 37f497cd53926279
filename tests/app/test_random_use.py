"""Seeded random use of the real app while its sources are opened, loaded and closed."""

import json
import subprocess
import sys

import pytest

from tbdesk.app.panels.registry import PANELS
from tests.support.places import ROOT


@pytest.mark.parametrize(("seed", "count"), [(0, 300), pytest.param(1, 5000, marks=pytest.mark.slow)])
def test_random_use(tmp_path, fresh_settings, seed, count):
    command = [sys.executable, "-m", "tests.support.random_user", str(seed), str(count), tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=200 + count / 4)
    logged = "".join(path.read_text() for path in fresh_settings.rglob("errors.log"))
    assert (done.returncode, done.stderr, logged) == (0, "", "")
    counts = json.loads(done.stdout)
    assert counts["actions"] >= count and min(counts["while loading"], counts["on drawn charts"]) > count / 100
    assert [kind.name for kind in PANELS if not kind.at_side and f"in {kind.name}" not in counts] == []
