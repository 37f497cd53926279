import csv
import io
import re
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from tbdesk.features.jobs.formats.tables.resources import gpus_in
from tbdesk.formats.lines import spelling
from tbdesk.model.answers import ColumnRole, UnreadFile
from tests.support.jobs import FIGURES, JOB_DATA, TABLE, figures, notes_of, only, read, written

STAMP = re.compile(r"2024-03-01 \d\d:\d\d:\d\d")
SWF = "{} {} {} {} 4 -1 -1 4 100 -1 {} 7 -1 -1 -1 -1 -1 -1\n"


def respelled(spell, text=TABLE):
    return STAMP.sub(lambda match: spell(datetime.fromisoformat(match[0])), text)


def resaved(**dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(csv.reader(TABLE.splitlines()))
    return out.getvalue()


@pytest.mark.parametrize(
    "contents",
    [
        TABLE,
        TABLE.rstrip(),
        TABLE.replace("\n", "\r"),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r\n").encode("utf-16"),
        TABLE.replace("ann", "Änn").encode("cp1252"),
        "sep=;\nExport of submitted jobs;;\n\n" + resaved(delimiter=";") + ";;;;;;\n",
        resaved(delimiter="\t", quoting=csv.QUOTE_ALL),
        TABLE.replace(",", ", ").replace("submit_time", "Submit Time"),
        re.sub("(?m)^2,|2024-03-01", lambda match: f"\x1b[32m{match[0]}\x1b[0m", TABLE),
        TABLE.replace("bob", '"bob,\nthe second"'),
        TABLE.replace("\n3,", "\n\n" + TABLE.partition("\n")[0] + "\n3,"),
        respelled(lambda at: f"{at:%Y/%m/%dT%H:%M:%S}"),
        respelled(lambda at: f"{at:%d %b %Y %I:%M:%S %p}"),
        respelled(lambda at: f"25.03.24 {at:%H:%M:%S}"),
        respelled(lambda at: f"3/25/2024 {at.hour}:{at:%M:%S}"),
        respelled(lambda at: f"2024-03-01 {at.hour + at.minute:02}:{at:%M:%S}+0{at.minute}:00"),
        respelled(lambda at: f"{at.timestamp():.0f}"),
        respelled(lambda at: f"{at.timestamp():.0f}000"),
        respelled(lambda at: f"{45352.375 + (60 * at.minute + at.second) / 86400:.6f}"),
        respelled(
            lambda at: f"{1000.5 + 60 * at.minute + at.second:,}".replace(",", " ").replace(".", ","),
            resaved(delimiter=";"),
        ),
    ],
    ids=lambda _: "",
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, contents):
    for path in (written(tmp_path, contents), tmp_path):
        log = only(path)
        assert figures(log) == FIGURES
        assert (list(log.names()), log.gpus.tolist()) == (list("12345"), [2, 1, 4, 1, 8])


def test_a_long_table_agrees_with_pandas(tmp_path):
    rng = np.random.default_rng(0)
    submit = np.datetime64("1999-12-01", "ms") + np.sort(rng.integers(0, 10**12, 9000))
    frame = pd.DataFrame({"name": [f'job "{n}"' if n == 5000 else f"j{n}" for n in range(9000)], "submit": submit})
    frame = frame.assign(start=submit + rng.integers(0, 10**7, 9000), user=rng.integers(0, 300, 9000).astype(str))
    frame.assign(end=frame["start"]).to_csv(path := tmp_path / "jobs.csv", index=False)
    log = only(path)
    assert list(log.names()) == frame["name"].tolist()
    assert [log.user.at(row) for row in range(9000)] == frame["user"].tolist()
    assert log.start == pytest.approx(frame["start"].to_numpy("datetime64[ms]").astype(float) / 1000, abs=1e-6, rel=0)


def test_bad_lines_are_listed_by_number_and_the_rest_is_read(tmp_path):
    lines = TABLE.splitlines()
    lines[2:2] = ["9,x", lines[1].replace("09:00:10", "25:00:10"), 'Total,"unclosed,,,,,', "Total,,16,,,,"]
    (log,), problems = read(
        written(tmp_path, "\n".join(lines) + "\n6,ann,1,FAILED,2024-03-01 09:03:00,,2024-03-01 09:0")
    )
    assert figures(log) == FIGURES
    assert [problem.split(", and")[0] for problem in problems] == [
        "line 3 has 2 fields instead of 7",
        "line 4 has “2024-03-01 25:00:10” as “start_time”, which is not a date and time",
        "line 5 has 2 fields instead of 7",
        "line 6 has no time",
        "line 11 is cut off",
    ]


def test_an_ambiguous_date_is_asked_about(tmp_path):
    path = written(tmp_path, "submit,start\n01/02/2024 09:00,02/02/2024 09:00\n")
    (part,), (problem,) = read(path)
    assert isinstance(part, UnreadFile) and "01/02/2024 09:00" in problem and "--dates" in problem
    assert figures(only(path, day_first=True))["mean_queuing_s"] == 86400
    assert figures(only(path, day_first=False))["mean_queuing_s"] == 31 * 86400


def test_a_date_far_down_the_file_decides_the_order_of_earlier_dates(tmp_path):
    rows = "01/02/2024 09:00,02/02/2024 09:00\n" * 9000 + "01/13/2024 09:00,02/13/2024 09:00\n"
    assert figures(only(written(tmp_path, "submit,start\n" + rows)))["mean_queuing_s"] == 31 * 86400


def test_an_ambiguous_comma_is_not_guessed():
    assert (spelling.number("1,234", "."), spelling.number("1,234", ",")) == (1234, 1.234)
    for cell in ("1,234", "1.234"):
        with pytest.raises(spelling.BadCell):
            spelling.number(cell, spelling.decimal_mark([cell, "7"], ";"))


def test_a_row_of_totals_is_not_a_job(tmp_path):
    (log,), problems = read(written(tmp_path, "job_id,submit_time,duration\n1.0,5,5\n2.0,6,7\nTotal,11,12\n"))
    assert (list(log.names()), problems) == (["1", "2"], ["line 4 is a total, not a job, and was skipped"])


def test_unknown_columns_are_mapped(tmp_path):
    path = written(tmp_path, TABLE.replace("submit_time", "arrived"))
    (part,), (problem,) = read(path)
    assert part.preview.roles[ColumnRole.START] == "start_time" and "--column submit=NAME" in problem
    assert read(tmp_path) == ([], [])
    assert figures(only(path, roles={ColumnRole.SUBMIT: "Arrived"})) == FIGURES
    assert "no column “nope”" in read(path, roles={ColumnRole.SUBMIT: "nope"})[1][0]


def test_without_starts_the_schedule_is_ideal(tmp_path):
    log = only(written(tmp_path, "job_id,submit_time,duration,num_gpu,gpu_milli\n7,0,10,1,250\n7,4,1:00:00,2,1000\n"))
    assert (log.is_ideal, log.end.tolist(), log.gpus.tolist()) == (True, [10, 3604], [0.25, 2])


def test_sacct_details():
    log = only(JOB_DATA / "sacct/parsable2.txt")
    row = list(log.names()).index
    assert (log.title.at(row("8")), log.state.at(row("6")), log.gpus[row("3")]) == ("a|b", "CANCELLED", 4)
    assert np.isnan(only(JOB_DATA / "sacct/duplicates.txt").start[6])
    assert "--parsable2" in read(JOB_DATA / "sacct/default.txt")[1][0]


def test_sacct_in_other_shapes(tmp_path):
    text = (JOB_DATA / "sacct/parsable2.txt").read_text().replace("a|b", "ab")
    expected = figures(only(JOB_DATA / "sacct/parsable2.txt"))
    by_a_spreadsheet = re.sub(r"(?m)^(\d+)\.0\|", r"\1|", text).replace("|", ";")
    for index, contents in enumerate([text.replace("|", "::"), text + text, by_a_spreadsheet]):
        assert figures(only(written(tmp_path, contents, str(index)))) == expected
    assert "--noheader" in read(written(tmp_path, text.partition("\n")[2]))[1][0]


@pytest.mark.parametrize(
    ("resources", "gpus"),
    [("gres/gpu:a=1,gres/gpu:b=2,gres/gpumem=9", 3), ("gres/gpu:a=4,gres/gpu=4", 4), ("gpu:v100:2", 2), ("cpu=1", 0)],
)
def test_gpus_among_resources(resources, gpus):
    assert gpus_in(resources) == gpus
    assert np.isnan(gpus_in("gres/gpu=1+"))


def test_swf_unknowns_and_parts(tmp_path):
    rows = [(1, 0, 5, 10, 1), (2, 3, -1, 10, 0), (3, 4, 1, 30, 1), (3, 4, 1, 10, 2), (3, 4, 20, 20, 3)]
    text = "; UnixStartTime: 1000000000\n" + "".join(SWF.format(*row) for row in rows) + "4 5 6\n"
    (log,), problems = read(written(tmp_path, text, "log").parent)
    assert figures(log) == {"count": 3, "finished": 2, "mean_queuing_s": 3, "mean_jct_s": 23, "makespan_s": 35}
    assert (log.submit[0], problems) == (1e9, ["line 7 is not 18 numbers, and was skipped"])
    assert "left out 2 lines for parts of jobs" in notes_of(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "JobID,JobName,Submit,ReqTRES,AllocTRES,Start,End\n1,a,b,{0},cpu=4,node=1,cpu=4,gres/gpu=2,node=1,{1},{2}\n",
        "JobID|JobName|State|Submit|Start|Constraints|End\n1|a|FAILED|{0}|{1}|a100|v100|{2}\n",
        "JobName|User|Submit|Start|End\na|ann|{0}|{1}|{2}\npython||{1}|{1}|{2}\n",
        "JobID|Submit|End|Elapsed\n1|{0}|{2}|00:30:00\n",
        "JobID|Cluster|Submit|Start|End\n5|a|{0}|{1}|{2}\n5|b|{0}|1970-01-01T01:00:00|Unknown\n",
        "submit,start,end\n20240301100000,20240301101000,20240301104000\n",
        "submit,start,end\n1709280000,1709280600,1709282400\n1709280000,0,0\n",
        "submit,start,end\n1709280000000000000,1709280600000000000,1709282400000000000\n",
    ],
)
def test_awkward_exports(tmp_path, text):
    found = figures(only(written(tmp_path, text.format(*(f"2024-03-01T10:{minute}0:00" for minute in "014")))))
    assert (found["finished"], found["mean_queuing_s"], found["mean_jct_s"]) == (1, 600, 2400)


def test_a_likely_start_column_is_asked_about_rather_than_left_out(tmp_path):
    path = written(tmp_path, TABLE.replace("start_time", "begin_time"))
    assert "“begin_time” may say" in read(path)[1][0]
    assert figures(only(path, roles={ColumnRole.START: "begin_time"})) == FIGURES
    assert only(path, roles={ColumnRole.START: ""}).is_ideal
    assert "start = none" in only(written(tmp_path, TABLE), roles={ColumnRole.START: ""}).note
