"""What sacct prints for steps, arrays, jobs that never ran, and texts with line breaks."""

import gzip
import json

import pytest

from tbdesk.formats.lines.source import PIECE
from tests.support.expected import output_of
from tests.support.jobs import FIGURES, TABLE, figures, notes_of, only, parts_of, read, written
from tests.support.places import DATA
from tests.support.reading import follow_until

CASES = DATA / "awkward_jobs"
NINE, TEN, HALF_PAST = "2024-03-01T09:00:00", "2024-03-01T10:00:00", "2024-03-01T10:30:00"
WIDTHS = {"JobID": 12, "JobIDRaw": 12, "Submit": 19, "Start": 19, "End": 19, "NodeList": 10}
USUAL = "JobID JobName User State Submit Start End"


def job(job_id, name="train", **fields):
    usual = {"User": "ann", "Partition": "gpu", "State": "COMPLETED", "Submit": NINE, "Start": TEN, "End": HALF_PAST}
    return {"JobID": str(job_id), "JobName": name, **usual, **fields}


def step(job_id, name, **fields):
    return job(job_id, name, User="", Partition="", Submit=TEN, **fields)


def parsable(columns, rows, line_end="\n"):
    names = columns.split()
    return "".join("|".join(cells) + line_end for cells in [names, *([row[name] for name in names] for row in rows)])


def fixed(columns, rows):
    """As sacct does, this cuts a long value and ends it with a plus."""
    widths = {name: WIDTHS.get(name, 10) for name in columns.split()}

    def cell(name, text):
        text = text if len(text) <= widths[name] else text[: widths[name] - 1] + "+"
        return text.ljust(widths[name]) if name.startswith("JobID") else text.rjust(widths[name])

    header = [{name: name for name in widths}, {name: "-" * width for name, width in widths.items()}]
    return "".join(" ".join(cell(name, row[name]) for name in widths) + " \n" for row in [*header, *rows])


def titles(log):
    return [log.title.at(row) for row in range(len(log))]


@pytest.mark.parametrize(
    ("name", "expected", "note"),
    [
        ("cut-step-ids", (2, 2, 3600, 5400), "6 rows look like job steps"),
        ("deadline", (2, 1, 60, 1860), "1 job with Start = End never started"),
        ("pending-array", (4, 1, 960, 1860), "array 700 has 98 tasks, array 701 has over 21 tasks"),
        ("newline-in-name", (12, 12, 422.166667, 6922), "2 rows with line breaks in a text, at lines 8, 19"),
    ],
)
def test_samples(name, expected, note):
    printed, warnings = output_of("jobs", CASES / f"sacct-{name}.txt", "--json", "--strict")
    assert tuple(json.loads(printed)[key] for key in list(FIGURES)[:4]) == expected
    assert note in warnings


def test_a_table_of_which_everything_is_shown_has_no_note(tmp_path):
    assert notes_of(written(tmp_path, TABLE)) == notes_of(written(tmp_path, parsable(USUAL, [job(1)]))) == ""


def test_steps_and_repeats_are_noted(tmp_path):
    rows = [job(1, State="REQUEUED"), step("1.0", "python"), job(1), step("1.0", "python")]
    notes = notes_of(written(tmp_path, parsable(f"{USUAL} Partition", rows)))
    assert "2 rows of job steps" in notes and "1 row with a repeated job id" in notes and "Partition" not in notes


@pytest.mark.parametrize("columns", ["JobName User", "JobName Partition", "User", "JobName", "JobIDRaw", "State"])
def test_steps_whose_ids_are_cut(tmp_path, columns):
    rows = []
    for number, task in enumerate(("31415926_100", "31415926_1000", "31415926_1001")):
        rows.append(job(task, JobIDRaw=f"{number}"))
        rows += [step(f"{task}.{name}", name, JobIDRaw=f"{number}.{name}") for name in ("batch", "0", "1")]
    found = figures(only(written(tmp_path, fixed(f"JobID {columns} Submit Start End", rows))))
    assert (found["count"], found["mean_queuing_s"]) == (3, 3600)


@pytest.mark.parametrize("columns", ["JobName User", "JobName"])
def test_tasks_with_cut_ids_that_start_at_once_are_jobs(tmp_path, columns):
    tasks = [job(f"31415926_{task}", Submit=TEN) for task in (1000, 1001, 1002)]
    rows = [tasks[0], step("31415926_1000.0", "python"), *tasks[1:], job("31415927_1000", "other", Submit=TEN)]
    log = only(written(tmp_path, fixed(f"JobID {columns} Submit Start End", rows)))
    assert titles(log) == ["train", "train", "train", "other"]
    assert ("4 jobs may be only steps" in log.note) == ("User" not in columns)


def test_a_job_may_have_the_name_of_a_step_or_an_empty_user(tmp_path):
    rows = [job("31415926_1000", "interactive", Submit=TEN), step("31415926_1000.0", "bash")]
    assert titles(only(written(tmp_path, fixed(USUAL, rows)))) == ["interacti+"]
    rows = [job(f"3141592{number}_1000", User="", Submit=TEN) for number in range(2)]
    assert len(only(written(tmp_path, fixed(USUAL, rows)))) == 2


@pytest.mark.parametrize(
    ("layout", "job_id", "note"),
    [
        (parsable, "7_[0-10:2]", "array 7 has 6 tasks"),
        (parsable, "7_[1,5-7%2]", "array 7 has 4 tasks"),
        (parsable, "7_[1,5-7,1...%2]", "array 7 has over 4 tasks"),
        (fixed, "7000_[1,5-7,10-99]", "array 7000 has over 1 task"),
        (fixed, "31415926_[1-99]", "array 31415926 (its list of tasks is cut off)"),
    ],
)
def test_waiting_tasks_are_one_job_and_are_counted_in_a_note(tmp_path, layout, job_id, note):
    log = only(written(tmp_path, layout(USUAL, [job(1), job(job_id, State="PENDING", Start="Unknown", End="Unknown")])))
    assert len(log) == 2 and note in log.note


@pytest.mark.parametrize("layout", [parsable, fixed])
def test_only_a_job_that_ended_while_it_waited_never_started(tmp_path, layout):
    cases = [
        ("DEADLINE", TEN, "n1"),
        ("FAILED", TEN, "None assigned"),
        ("FAILED", TEN, "n1"),
        ("DEADLINE", HALF_PAST, "n1"),
    ]
    rows = [job(number, State=state, End=end, NodeList=nodes) for number, (state, end, nodes) in enumerate(cases)]
    log = only(written(tmp_path, layout(f"{USUAL} NodeList", rows)))
    assert (log.start > 0).tolist() == [False, False, True, True]


@pytest.mark.parametrize("line_end", ["\n", "|\n", "\r\n"])
@pytest.mark.parametrize("columns", [USUAL, "JobName JobID Submit Start End", "JobID Submit Start End JobName"])
def test_line_breaks_in_every_name_wherever_its_column_is(tmp_path, columns, line_end):
    names = ["a\nb", "a\n\n2\nc", "é\n0.1", "a\nb|c"]
    path = written(tmp_path, parsable(columns, [job(*pair) for pair in enumerate(names)], line_end), "sacct.txt")
    for opened in (path, tmp_path):
        log = only(opened)
        assert titles(log) == [name.replace("\n", " ") for name in names]
        assert figures(log)["mean_jct_s"] == 5400


def test_line_breaks_in_fixed_width_names(tmp_path):
    log = only(written(tmp_path, fixed(USUAL, [job(1, "a\nb"), job(2, "a\n0.1\nlong name"), job(3, "eval\n")])))
    assert (titles(log), figures(log)["mean_jct_s"]) == (["a b", "a 0.1 lon+", "eval"], 5400)


@pytest.mark.parametrize("columns", [f"{USUAL} SubmitLine", "JobID SubmitLine JobName Submit Start End"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_rows_that_span_the_pieces_in_which_a_file_is_read(tmp_path, columns, pack):
    script = "sbatch --wrap 'cd x\n" + "python train.py --learning-rate 0.001\n" * 20 + "echo done'"
    rows = [job(number, f"a\n{number}", SubmitLine=script) for number in range(800)]
    text = parsable(columns, rows) + "800|cut\n"
    assert len(text) > 5 * PIECE
    (log,), problems = read(written(tmp_path, pack(text.encode())))
    assert titles(log) == [f"a {number}" for number in range(800)]
    assert [problem.partition(" has 2 fields")[0] for problem in problems] == [f"line {text.count(chr(10)):,}"]


@pytest.mark.parametrize("columns", [USUAL, "JobID Submit Start End JobName"])
def test_a_row_that_was_cut_off_is_reported_and_joined_to_nothing(tmp_path, columns):
    lines = parsable(columns, [job(1), job(2), job(3)]).splitlines(keepends=True)
    lines[2] = lines[2][:5] + "\n"
    (log,), (problem,) = read(written(tmp_path, "".join(lines)))
    assert (list(log.names()), titles(log)) == (["1", "3"], ["train", "train"])
    assert problem.startswith("line 3 has 2 fields")


def test_a_row_is_joined_once_its_other_lines_are_written(tmp_path, opened):
    text = parsable(USUAL, [*map(job, range(1000)), job(1000, "a\nb")])
    half = text.index("|a\n") + 3
    session = opened(path := written(tmp_path, text[:half]))
    assert len(session.finish().problems) == 1
    with path.open("a") as file:
        file.write(text[half:])
    (log,) = parts_of(follow_until(session, lambda snapshot: not snapshot.problems))
    assert titles(log)[999:] == ["train", "a b"]
