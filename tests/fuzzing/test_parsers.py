"""The part of `make fuzz` that CI runs: properties, each corpus intact and with a few seeds, and the quick bombs."""

import random
from contextlib import closing

import pytest

from tbdesk.feature_spec import readers_of
from tbdesk.features.registry import FEATURES
from tbdesk.loading.discovery import SourceTree
from tbdesk.loading.readers import Readers
from tbdesk.loading.timing import Timing
from tbdesk.model.answers import Answers
from tests.fuzzing import bombs
from tests.fuzzing.corpus import CORPORA, write_files
from tests.fuzzing.properties import PROPERTIES, check_property
from tests.fuzzing.runner import Runner
from tests.support.systems import not_on_windows

SEEDS, MORE_SEEDS = (2, 3), (4, 6)


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with closing(Runner(tmp_path_factory.mktemp("fuzzing"))) as runner:
        yield runner


def check(runner, *cases):
    for case in cases:
        if fault := runner.fault_of(case):
            pytest.fail(fault, pytrace=False)


def test_every_format_has_a_corpus(tmp_path):
    readers = Readers(readers_of(FEATURES), Answers)
    covered = set()
    for name, corpus in CORPORA.items():
        write_files(tmp_path / name, corpus.files())
        found = SourceTree(str(tmp_path / name), readers, Timing()).walk(bool, bool, afresh=True).files.values()
        covered |= {file.reader for file in found if corpus.target in file.name}
    assert covered == set(readers.all) - {readers.for_plugins}  # The parsers of plugins are their own.


@pytest.mark.parametrize("name", PROPERTIES)
def test_property(tmp_path, name):
    check_property(name, random.Random(f"{name}:0"), tmp_path)


@pytest.mark.parametrize("name", CORPORA)
def test_damage(runner, name):
    window_seeds = [1] if list(CORPORA).index(name) % 3 == 0 else []
    check(runner, *(f"{name}:{seed}" for seed in (0, *window_seeds, *SEEDS)))


@pytest.mark.slow
@pytest.mark.parametrize("name", CORPORA)
def test_more_damage(runner, name):
    check(runner, *(f"{name}:{seed}" for seed in MORE_SEEDS))


@not_on_windows("only POSIX's limits on memory and processor time show that a bomb is harmless")
@pytest.mark.parametrize("name", [*bombs.QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in bombs.SLOW)])
def test_bombs(runner, name):
    check(runner, name)
