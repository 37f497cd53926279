"""CI's share of `make fuzz`: every corpus sound, then damaged with a few seeds; and the quick bombs."""

from contextlib import closing

import pytest

from tbdesk.formats.registry import FORMATS
from tbdesk.loading.discovery import SourceTree
from tbdesk.model.answers import Answers
from tests.fuzzing import bombs
from tests.fuzzing.corpus import CORPORA, write_files
from tests.fuzzing.runner import Runner

SEEDS = (2, 3, 4, 6)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with closing(Runner(tmp_path_factory.mktemp("fuzzing"))) as runner:
        yield runner


def check(runner, *cases):
    for case in cases:
        if fault := runner.fault_of(case):
            pytest.fail(fault, pytrace=False)


def test_every_format_has_a_corpus(tmp_path):
    damaged = set()
    for name, corpus in CORPORA.items():
        write_files(tmp_path / name, corpus.files())
        found = SourceTree(str(tmp_path / name), Answers).walk(bool, bool, afresh=True).files.values()
        damaged |= {one.format for one in found if corpus.target in one.name}
    assert damaged == set(FORMATS)


@pytest.mark.parametrize("name", CORPORA)
def test_damage(runner, name):
    in_the_window = [1] * (list(CORPORA).index(name) % 3 == 0)
    check(runner, *(f"{name}:{seed}" for seed in (0, *in_the_window, *SEEDS)))


@pytest.mark.parametrize("name", [*bombs.QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in bombs.SLOW)])
def test_bombs(runner, name):
    check(runner, name)
