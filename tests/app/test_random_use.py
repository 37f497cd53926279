"""Seeded random use of the real app while its sources are opened, loaded and closed."""

import json
import subprocess
import sys

import pytest

from tbdesk.app.panels.registry import PANELS
from tests.support.places import DATA, ROOT
from tests.support.random_user import ALL_KINDS, LONG_RUN, unused_panels
from tests.support.reading import snapshot_of


@pytest.mark.parametrize(("seed", "count"), [(0, 300), pytest.param(1, 5000, marks=pytest.mark.slow)])
def test_random_use(tmp_path, fresh_settings, seed, count):
    command = [sys.executable, "-m", "tests.support.random_user", str(seed), str(count), tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=200 + count / 4)
    logged = "".join(path.read_text() for path in fresh_settings.rglob("errors.log"))
    assert (done.returncode, done.stderr, logged) == (0, "", ""), done.stderr + logged
    counts = json.loads(done.stdout)
    assert counts["actions"] >= count and min(counts["while loading"], counts["on drawn charts"]) > count / 100
    unused = unused_panels(counts)
    assert len(unused) <= (0 if count >= LONG_RUN else len(PANELS) // 2), unused


def test_the_sources_have_data_for_every_panel():
    """A new panel needs a source in ALL_KINDS."""
    snapshot = snapshot_of(*(DATA / name for name in ALL_KINDS.split()))
    assert [kind.name for kind in PANELS if not kind.has_data(snapshot)] == []
