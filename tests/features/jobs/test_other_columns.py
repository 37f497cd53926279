"""Every column of a log is kept, for the table, the filter and the order."""

import pytest

import tbdesk as api
from tbdesk.features.jobs.analysis.columns import fields_of, find_field, title_of
from tbdesk.features.jobs.figures.fields import field_text, no_job_message, shown_rows
from tbdesk.features.jobs.options import JobOptions
from tests.fuzzing.corpus import SWF
from tests.support.jobs import notes_of, only, written

SACCT = """JobID|Account|NNodes|Timelimit|Code|Eligible|Empty|AllocCPUS|Submit|Start|End
1|physics|2|1-00:00:00|007|2024-03-01T09:00:00||2K|2024-03-01T09:00:00|2024-03-01T09:10:00|2024-03-01T10:00:00
2|a=b|16|UNLIMITED|12|Unknown||4|2024-03-01T09:00:01|2024-03-01T09:00:02|Unknown
3|physics2||02:00:00|1|2024-03-02T09:00:00||8|2024-03-01T09:00:02|Unknown|Unknown
"""


@pytest.fixture
def log(tmp_path):
    return only(written(tmp_path, SACCT))


def test_cells_are_shown_as_they_were_written(log, tmp_path):
    assert {title_of(log, field): field_text(log, 0, field) for field in fields_of(log)[6:]} == {
        "Account": "physics",
        "NNodes": "2",
        "Timelimit": "1-00:00:00",
        "Code": "007",
        "Eligible": "2024-03-01 09:00:00",
        "AllocCPUS": "2K",
    }
    assert [find_field(log, name) for name in ("nodes", "Time limit", "JobID", "qos")] == [
        "nnodes",
        "timelimit",
        "job",
        None,
    ]
    frame = api.load(tmp_path).jobs()
    assert (frame["cpus"].tolist(), frame["time_limit_s"].fillna(0).tolist()) == ([2048, 4, 8], [86400, 0, 7200])
    assert (frame["Account"][2], frame["Eligible"][2].day) == ("physics2", 2)


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"order": "timelimit"}, [2, 0, 1]),
        ({"order": "nnodes", "descending": True}, [1, 0, 2]),
        ({"filter": "phys"}, [0, 2]),
        ({"filter": "account=physics"}, [0]),
        ({"filter": "a=b"}, [1]),
        ({"filter": "nodes > 2 or queuing >= 600"}, [0, 1]),
        ({"filter": "nodes == none or job == 1"}, [0, 2]),
    ],
)
def test_any_column_sorts_and_filters(log, options, rows):
    assert shown_rows(log, JobOptions(**options)).tolist() == rows


def test_a_wrong_condition_is_explained(log):
    assert "there is no column “acount”" in no_job_message([log], JobOptions("acount == x"), "")


def test_a_column_of_numbers_may_have_a_text_much_later(tmp_path):
    rows = "".join(f"{job},{job},{job},1\n" for job in range(20_000))
    log = only(written(tmp_path, f"job_id,room,submit_time,duration\n{rows}20000,attic,5,1\n"))
    assert [field_text(log, row, "room") for row in (7, 20_000)] == ["7", "attic"]


@pytest.mark.parametrize(("limit", "unit"), [(60, "minutes"), (3600, "seconds")])
def test_the_unit_of_a_plain_time_limit_is_guessed_and_said(tmp_path, limit, unit):
    path = written(tmp_path, f"job_id,submit_time,duration,time_limit\n1,0,3000,{limit}\n")
    assert only(path).time_limits.tolist() == [3600] and f"read as {unit}" in notes_of(path)


def test_swf_has_processors_limits_and_a_capacity(tmp_path):
    log = only(written(tmp_path, SWF, "a.swf"))
    assert (log.cpus[0], log.time_limits[0], log.cpu_capacity) == (4, 100, 8)
