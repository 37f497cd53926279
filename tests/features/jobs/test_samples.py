import json

import pytest

from tests.support.commands import tbdesk
from tests.support.jobs import JOB_DATA
from tests.support.places import SAMPLES, needs_samples


def flat(value, path=""):
    """Returns each leaf of a JSON value by its path."""
    if not isinstance(value, dict | list):
        return {path: value}
    leaves = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        leaves |= flat(item, f"{path}/{key}")
    return leaves


def check(case):
    expected = json.loads((case / "expected.json").read_text())
    done = tbdesk("jobs", case, "--json")
    found = json.loads(done.stdout)
    assert flat(found["files"]) == pytest.approx(flat(expected["files"]), abs=2e-6)
    assert (done.returncode, found["no_data"]) == (0, expected["no_data"])


@pytest.mark.parametrize("case", sorted(path.name for path in JOB_DATA.iterdir()))
def test_bundled_samples(case):
    check(JOB_DATA / case)


@needs_samples
@pytest.mark.parametrize("kind", ["salus", "jobs"])
def test_shared_samples(kind):
    cases = sorted((SAMPLES / kind).glob("*/expected.json"))
    assert len(cases) > 5
    for expected in cases:
        check(expected.parent)


def test_one_file_prints_its_entry():
    expected = json.loads((JOB_DATA / "sacct/expected.json").read_text())["files"]["fixed.txt"]
    assert json.loads(tbdesk("jobs", JOB_DATA / "sacct/fixed.txt", "--json").stdout) == expected
