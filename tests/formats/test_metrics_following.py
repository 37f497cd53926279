"""Tables of metrics that grow, are large, or meet a lack of memory."""

import pytest

import tbdesk
from tbdesk.formats.interface import ClaimedFile, ReadTask
from tbdesk.formats.metrics.cursor import MetricsCursor
from tbdesk.model.answers import Answers
from tbdesk.storage import headroom, local
from tests.support.tables import csv_text, curves_of, json_lines, written


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def turns(cursor, path):
    """Pauses whenever the cursor asks, and returns the update of each turn."""
    task = ReadTask((ClaimedFile(str(path), path.name, local.status(str(path))),), lambda: True, print)
    updates = [cursor.read(task)]
    while not updates[-1].caught_up:
        updates.append(cursor.read(task))
    return updates


TABLES = {
    "seeds": csv_text("step,loss,seed", [(step, step, seed) for seed in (1, 2) for step in range(3)]),
    "headers": "step,a\n1,1\n2,2\nb,step,a\n7,3,3\n8,4,4\n",
    "epochs": csv_text("epoch,step,loss", [(epoch, step, 1) for epoch in range(2) for step in range(3)]),
    "restart": csv_text("step,loss", [(step, row) for row, step in enumerate([0, 1, 2, 3, 4, 3, 4, 5])]),
    "json": json_lines([{"step": 1, "loss": 1}, {"step": 2, "loss": 1}, {"step": 2, "val": 1}, {"step": 3, "loss": 1}]),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_that_grows_in_pieces_ends_like_the_whole_file(tmp_path, name):
    text = TABLES[name]
    start = text.index("\n") + 1
    logs = tbdesk.load(path := written(tmp_path, "metrics.csv", text[:start]))
    for at in range(start, len(text), 7):
        append(path, text[at : at + 7])
        logs.reload()
    whole = tbdesk.load(path)
    assert (logs.runs, curves_of(logs), logs.notes, logs.problems) == (whole.runs, curves_of(whole), whole.notes, [])


def test_a_second_seed_that_begins_while_a_long_table_is_followed(tmp_path):
    logs = tbdesk.load(path := written(tmp_path, "a.csv", csv_text("step,loss,seed", [(n, 1, 1) for n in range(900)])))
    for step in range(3):
        append(path, f"{step},2,2\n")
        logs.reload()
    assert {name: len(curve) for name, curve in curves_of(logs).items()} == {"seed=1:loss": 900, "seed=2:loss": 3}


def test_a_half_written_line_waits_for_its_end(tmp_path):
    logs = tbdesk.load(path := written(tmp_path, "metrics.csv", "step,loss\n1,5\n"))
    append(path, "2,0.1")
    assert curves_of(logs.reload()) == {"loss": [(1, 5)]} and "still being written" in logs.notes[0]
    append(path, "25\n")
    assert curves_of(logs.reload()) == {"loss": [(1, 5), (2, 0.125)]} and not logs.notes


def test_rows_that_begin_with_the_line_end_show_at_once(tmp_path):
    logs = tbdesk.load(path := written(tmp_path, "metrics.csv", "step,loss\n1,5"))
    append(path, "\n2,4")
    assert curves_of(logs.reload()) == {"loss": [(1, 5), (2, 4)]}
    append(path, "\n3,x\n")
    assert logs.reload().problems[0].message.startswith("line 4 ")


@pytest.fixture(scope="module")
def long_text():
    return csv_text("step,loss", ((step, 0.123456789012) for step in range(150_000)))


def test_points_show_while_loading_and_new_rows_take_few_turns(tmp_path, long_text):
    path = written(tmp_path, "metrics.csv", long_text)
    cursor = MetricsCursor(str(path), path.name, Answers)
    loading = turns(cursor, path)
    counts = [part.segments[0].points for update in loading if (part := update.changed.get(""))]
    assert counts == sorted(counts) and 0 < counts[0] < counts[-1] == 150_000
    append(path, "150000,1\n")
    following = turns(cursor, path)
    assert following[-1].changed[""].segments[0].points == 150_001
    assert min(update.position for update in following) >= len(long_text)


def test_points_are_kept_when_memory_runs_short(tmp_path, long_text):
    path = written(tmp_path, "metrics.csv", long_text)
    answers = iter([1 << 40] * 6)
    with headroom.using_source(lambda: next(answers, -1)):
        logs = tbdesk.load(path)
    assert "the data read so far is kept" in logs.problems[0].message
    assert 0 < len(logs.scalars()) < 150_000


def test_a_line_that_is_too_long_is_skipped(tmp_path):
    logs = tbdesk.load(written(tmp_path, "metrics.csv", f"step,loss\n1,5\n2,{'9' * (3 << 20)}\n3,4\n4,x\n"))
    assert curves_of(logs) == {"loss": [(1, 5), (3, 4)]}
    assert [problem.message[:16] for problem in logs.problems] == ["line 3 is longer", "line 5 has “x” a"]


def test_a_table_with_too_many_restarts_is_one_launch(tmp_path):
    counts = [step for first in range(0, 700, 10) for step in range(first, first + 12)]
    logs = tbdesk.load(written(tmp_path, "metrics.csv", csv_text("step,loss", [(step, 1) for step in counts])))
    assert list(logs.scalars().step) == counts and "goes back at line 14 and 68 later rows" in logs.notes[0]
