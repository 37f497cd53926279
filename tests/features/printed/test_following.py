"""Printed logs that grow, are packed or far away, or end in an error."""

import gzip
import json

import pytest

from tbdesk.features.printed.cursor import PrintedCursor
from tbdesk.features.printed.locating import place_of_step
from tbdesk.formats.interface import ClaimedFile, ReadTask
from tbdesk.formats.printed.excerpts import excerpt_at
from tbdesk.formats.printed.extras import failure_of, printed_files
from tbdesk.model.answers import Answers
from tbdesk.storage import local
from tests.support import wire
from tests.support.expected import output_of
from tests.support.printed import TRACEBACK, curves_in, read, steps_text, written
from tests.support.reading import follow_until, snapshot_of

LONG = steps_text(range(30_000))
ERROR = TRACEBACK + "ValueError: bad shape\n"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def last_point(snapshot):
    return curves_in(snapshot.runs[0].segments).get("loss", [None])[-1] if snapshot.runs else None


def test_a_young_log_is_found_and_a_half_written_number_is_corrected(tmp_path, opened):
    path = written(tmp_path, "starting\n", "nohup.out")
    session = opened(tmp_path)
    follow_until(session, lambda snapshot: snapshot.sources and not snapshot.loading)
    append(path, LONG + "step 30000 loss 1")
    follow_until(session, lambda snapshot: last_point(snapshot) == (30_000, 1))
    append(path, "2.5\n")
    assert follow_until(session, lambda snapshot: last_point(snapshot) == (30_000, 12.5)).runs[0].points == 30_001
    path.write_text(steps_text([1, 2]))
    assert follow_until(session, lambda snapshot: last_point(snapshot) == (2, 2.5)).runs[0].points == 2


def test_a_log_above_other_runs_is_named_after_its_file(tmp_path):
    written(tmp_path, steps_text(range(9)), "slurm-123.out")
    assert [run.name for run in snapshot_of(tmp_path).runs] == ["."]
    (tmp_path / "other").mkdir()
    written(tmp_path / "other", steps_text(range(9)), "train.log")
    assert [run.name for run in snapshot_of(tmp_path).runs] == ["other", "slurm-123"]


def test_reading_pauses_while_the_file_grows(tmp_path):
    path = written(tmp_path, LONG)
    cursor, turns = PrintedCursor(Answers), 0
    while True:
        file = ClaimedFile(str(path), path.name, local.status(str(path)))
        if (update := cursor.read(ReadTask((file,), lambda: True, lambda *_: None))).caught_up:
            break
        if (turns := turns + 1) < 40:
            append(path, steps_text([29_999 + turns]))
    steps = [step for step, _ in curves_in(update.changed[""].segments)["loss"]]
    assert turns > 5 and steps == list(range(len(path.read_text().splitlines())))


def test_over_ssh_only_new_bytes_are_fetched(serve, opened):
    host = serve("asyncssh")
    path = written(host.folder, LONG, "slurm-1.out")
    session = opened(host.url)
    follow_until(session, lambda snapshot: last_point(snapshot) == (29_999, 29_999.5))
    host.proxy.reset()
    append(path, steps_text([30_000]))
    (run,) = follow_until(session, lambda snapshot: last_point(snapshot) == (30_000, 30_000.5)).runs
    assert max(host.proxy.sent, host.proxy.received) < len(LONG) / 4
    place = place_of_step(printed_files(run), 20_000, None)
    assert excerpt_at(place.file, place.offset).marked == 20_001


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.log", str.encode),
        ("a.log.gz", lambda text: gzip.compress(text.encode())),
        ("a.log", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.log", lambda text: text.encode("utf-16")),
    ],
)
def test_a_point_leads_to_its_line(tmp_path, name, saved):
    run, _ = read(tmp_path, saved("start\n" + LONG), name)
    assert run.points == 30_000
    for step in (0, 15_000, 29_999):
        place = place_of_step(printed_files(run), step, None)
        lines, first, marked = excerpt_at(place.file, place.offset)
        assert (marked, lines[marked - first]) == (step + 2, f"step {step} loss {step}.5")
        assert lines[marked - first - 1] == (f"step {step - 1} loss {step - 1}.5" if step else "start")


def test_a_bar_that_is_one_long_line(tmp_path):
    draws = (f"\r50%|# | {at}/30000 [00:01<00:01, 9it/s, loss={at}.{last}]" for at in range(30_000) for last in (0, 5))
    run, _ = read(tmp_path, "".join(draws), "train.err")
    assert curves_in(run.segments) == {"loss": [(at, at + 0.5) for at in range(30_000)]}
    place = place_of_step(printed_files(run), 20_000, None)
    lines, first, marked = excerpt_at(place.file, place.offset)
    assert lines[marked - first].endswith("loss=20000.5]")


@pytest.mark.parametrize(
    ("ending", "cause", "message"),
    [
        (ERROR, "error", "ValueError: bad shape"),
        ("".join(f"[rank1]: {line}\n" for line in ERROR.splitlines()), "error", "ValueError: bad shape"),
        (ERROR + TRACEBACK + "errors.ChildFailedError:\n", "error", "ValueError: bad shape"),
        (TRACEBACK + "RuntimeError: CUDA out of memory.\n" + ERROR, "out of memory", "CUDA out of memory"),
        ("slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.\n", "out of memory", "oom_kill"),
        (
            "slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2025-03-04T10:00:00 DUE TO TIME LIMIT ***",
            "time limit",
            "7",
        ),
        (TRACEBACK + "KeyboardInterrupt\n", "stopped", "KeyboardInterrupt"),
        (ERROR + steps_text([4]), None, None),
        ("Exception ignored in: <function close>\n" + ERROR, None, None),
        ("WARNING: ran out of memory, and will retry\n", None, None),
    ],
)
def test_the_final_error(tmp_path, ending, cause, message):
    failure = failure_of(read(tmp_path, steps_text([1, 2, 3]) + ending)[0])
    assert (failure.cause == cause and message in failure.message) if cause else failure is None


def test_a_crash_before_the_first_step_is_a_run_but_a_failed_installation_is_not(tmp_path):
    written(tmp_path / "job", ERROR, "slurm-5.out")
    written(tmp_path / "setup", "Building wheel for trainer\n" + ERROR, "install.log")
    assert [(run.name, failure_of(run).cause) for run in snapshot_of(tmp_path).runs] == [("job", "error")]
    assert "The log of job ends early (error): ValueError: bad shape" in output_of("info", tmp_path)[0]


def test_beside_event_files_the_log_adds_its_error_and_the_tags_that_they_lack(tmp_path):
    wire.write(tmp_path, wire.scalar(1) + wire.scalar(2))
    path = written(tmp_path, steps_text([1, 2, 3]).replace("\n", " lr 0.1\n") + ERROR)
    info = json.loads(output_of("info", tmp_path, "--json")[0])
    assert {tag: one["count"] for tag, one in info["runs"]["."]["tags"].items()} == {"loss": 2, "lr": 3}
    assert info["failures"] == {".": {"cause": "error", "message": "ValueError: bad shape", "path": str(path)}}
