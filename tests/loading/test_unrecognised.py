"""Files that are named like logs, but in which nothing is recognised, are named in one note."""

import shutil

from tbdesk.model.load_rules import LoadRules
from tests.support import wire
from tests.support.places import DATA
from tests.support.reading import follow_until

DARKNET = "".join(f"{step}: 4.{step}, 5.{step} avg, 0.001 rate, 2.5 seconds, {step * 64} images\n" for step in range(9))
HEADERLESS = "".join(f"{step},0.{step},0.5\n" for step in range(9))
PRINTED = "".join(f"step {step} loss=0.{99 - step}\n" for step in range(30))


def notes_of(snapshot):
    return [(note.path, note.message) for note in snapshot.notes if "nothing was recognised" in note.message]


def test_one_note_names_them_and_follows_the_folder(tmp_path, opened):
    wire.write(tmp_path / "a", wire.scalars([0]))
    (tmp_path / "a" / "darknet.log").write_text(DARKNET)
    session = opened(tmp_path)
    message = "nothing was recognised in a/darknet.log; if it is a log, open it by itself"
    assert notes_of(snapshot := session.finish()) == [(str(tmp_path), message)] and not snapshot.problems
    for number in (1, 2, 10, 11):
        (tmp_path / f"{number}.csv").write_text(HEADERLESS)
    session.refresh()
    message = "nothing was recognised in 1.csv, 2.csv, 10.csv and 2 more; if one is a log, open it by itself"
    assert notes_of(session.finish()) == [(str(tmp_path), message)]
    session.set_load_rules(LoadRules(exclude=("*.csv",)))
    (tmp_path / "a" / "darknet.log").write_text(PRINTED)
    session.refresh()
    follow_until(session, lambda snapshot: not notes_of(snapshot))


def test_files_that_nobody_would_miss_are_not_named(tmp_path, opened):
    shutil.copytree(DATA / "torch_all", tmp_path / "with_embeddings")
    for name, text in {"job.out": PRINTED, "job.err": "a warning\n", "empty.log": "", "notes.txt": "words\n"}.items():
        (tmp_path / name).write_text(text)
    assert not notes_of(opened(tmp_path).finish())


def test_a_source_without_logs_gets_no_second_explanation(tmp_path, opened):
    (tmp_path / "darknet.log").write_text(DARKNET)
    assert not opened(tmp_path).finish().notes
