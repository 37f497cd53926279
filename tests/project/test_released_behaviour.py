"""Workspaces store run keys and filters, so both must keep their meaning in every later version."""

import os

import pytest
from tensorboardX import SummaryWriter

from tests.support import wire
from tests.support.reading import snapshot_of
from tests.support.sweeps import selection_of


def test_a_run_key_is_its_source_and_its_folder(tmp_path):
    for folder in ("logs", "logs/a", "logs/a/b"):
        wire.write(tmp_path / folder, wire.scalars(range(3)))
    (tmp_path / "logs/table").mkdir()
    (tmp_path / "logs/table/metrics.csv").write_text("step,loss\n0,1\n1,2\n")
    lone_file = wire.write(tmp_path / "other", wire.scalars(range(3)))
    logs = str(tmp_path / "logs")

    assert {run.name: run.key for run in snapshot_of(logs).runs} == {
        ".": logs + os.sep,
        "a": os.path.join(logs, "a"),
        "a/b": os.path.join(logs, "a/b"),
        "table": os.path.join(logs, "table"),
    }
    assert {run.name: run.key for run in snapshot_of(tmp_path / "logs/a", lone_file).runs} == {
        "a": os.path.join(logs, "a", ""),
        "a/b": os.path.join(logs, "a", "b"),
        lone_file.name: os.path.join(lone_file, ""),
    }


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filters")
    for name, optimizer, accuracy in (("lr=0.1", "adam", 0.9), ("a+b", "sgd", 0.5), ("plain", "adam-w", 0.7)):
        with SummaryWriter(str(folder / name)) as writer:
            for step in range(3):
                writer.add_scalar("val-acc", accuracy, step)
                writer.add_scalar("train/loss", 1 - accuracy + step, step)
            writer.add_hparams({"optimizer": optimizer, "adam": 1}, {})
    return selection_of(folder)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("val-acc > 0.6", ["lr=0.1", "plain"]),  # A hyphen is part of a name.
        ("train/loss<2.2", ["lr=0.1"]),  # So is a slash.
        ("optimizer == adam", ["lr=0.1"]),  # The last word is text, even if a column has that name.
        ("optimizer == adam-w", ["plain"]),
        ("optimizer = SGD", ["a+b"]),
        ("optimizer ~ ada and not min(train/loss) < 0.2", ["plain"]),
        ("lr=0.1", ["lr=0.1"]),  # Without spaces, a single equals sign is part of a run's name.
        ("a+b", ["a+b"]),  # A name is found as it is written, and as a regular expression.
        ("^PL", ["plain"]),
    ],
)
def test_a_stored_filter_keeps_its_meaning(runs, text, expected):
    selection = runs
    selection.set_filter(text)
    assert [run.name for run in selection.listed] == expected
