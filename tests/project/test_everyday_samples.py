"""Logs as common tools write them, and real ones from public projects, each with the right values."""

import pytest

from tests.support.expected import check_case
from tests.support.places import SAMPLES, needs_samples

CASES = sorted(path.parent for path in SAMPLES.glob("everyday*/*/expected.json"))


@needs_samples
@pytest.mark.parametrize("case", CASES or [SAMPLES], ids=lambda path: path.name)
def test_it_reads_as_expected(case):
    check_case(case)
