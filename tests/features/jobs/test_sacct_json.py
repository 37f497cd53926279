import gzip
import random

import pandas as pd
import pytest

import tbdesk as api
from tbdesk.features.jobs.formats.sacct_json.scanning import JobScanner
from tbdesk.features.jobs.model import JobLog
from tests.support.clusters import cluster_jobs, sacct_job, sacct_json, sacct_text
from tests.support.jobs import notes_of, only, read, written

JOBS = cluster_jobs(120, 2)
SHARED = ["name", "submitted_at", "queuing", "JCT", "gpus", "cpus", "user", "state", "time_limit_s"]
SHARED += ["Account", "Partition", "QOS", "Reason", "Timelimit", "NNodes", "AllocTRES", "ReqTRES"]


@pytest.mark.parametrize(
    ("release", "encode"),
    [
        ((21, 8), lambda text: f"sacct: warning: a message\n{text}".encode()),
        ((23, 2), lambda text: text.replace("\n", "\r\n").encode("utf-16")),
        ((23, 11), lambda text: gzip.compress(text.encode())),
    ],
)
def test_each_layout_gives_the_jobs_of_the_text_export(tmp_path, release, encode):
    assert {"PENDING", "RUNNING"} < set(JOBS["state"])
    expected = api.load(written(tmp_path, sacct_text(JOBS), "sacct.txt")).jobs()
    logs = api.load(written(tmp_path / "json", encode(sacct_json(JOBS, release)), "jobs.json").parent)
    assert logs.problems == []
    pd.testing.assert_frame_equal(logs.jobs()[SHARED], expected[SHARED])


def test_arrays_parts_and_jobs_that_never_started(tmp_path):
    job = sacct_job(next(JOBS.itertuples()), (22, 5))
    never = job["time"] | {"start": 0xFFFFFFFE, "limit": {"set": False, "infinite": True, "number": 0}}
    jobs = [
        job | {"job_id": 8, "array": {"job_id": 7, "task_id": 0}, "name": "a|b\nc\ud800"},
        job | {"job_id": 7, "array": {"job_id": 7, "task_id": None, "task": "0x0BC"}},
        job | {"job_id": 21, "het": {"job_id": 20, "job_offset": 1}, "user": None},
        job | {"job_id": 30, "time": never, "state": {"current": ["CANCELLED"]}},
    ]
    path = written(tmp_path, sacct_json(jobs, indent=None), "jobs.json")
    frame = api.load(path).jobs()
    assert frame["name"].tolist() == ["7_0", "7_[2-5,7]", "20+1", "30"] and "array 7 has 5 tasks" in notes_of(path)
    assert (frame["job_name"][0], frame["user"].nunique(dropna=False)) == ("a|b c\\ud800", 1)
    assert pd.isna(frame["queuing"][3]) and frame["Timelimit"][3] == "UNLIMITED"


def test_outputs_that_were_appended_are_one_log(tmp_path):
    assert len(only(written(tmp_path, sacct_json(JOBS[:80]) + "\n" + sacct_json(JOBS[60:], (21, 8)), "a.json"))) == 120
    assert len(only(written(tmp_path, sacct_json(JOBS[:0]), "b.json"))) == 0


def test_a_damaged_job_and_a_cut_lose_only_those_jobs(tmp_path):
    text = sacct_json(JOBS).replace('"job_id": 1010', '"job_id": oops')
    text = text[: text.index('"job_id": 1100')]
    (log,), problems = read(written(tmp_path, text, "jobs.json"))
    assert log.numbers.tolist() == [number for number in range(1000, 1100) if number != 1010]
    assert problems == [
        f"line {text[: text.index('oops')].count(chr(10)) + 1:,} is not valid JSON, and its job was skipped",
        f"line {text.count(chr(10)) + 1:,} is where the file is cut off; the jobs before it were read",
    ]


def test_reading_stops_after_a_thousand_damaged_jobs(tmp_path):
    good = sacct_job(next(JOBS.itertuples()), (23, 11))
    (log,), problems = read(written(tmp_path, sacct_json([good, *[{"account": "a"}] * 2000]), "jobs.json"))
    assert len(log) == 1 and problems[-2:] == [
        "900 more jobs have problems",
        "1,000 jobs could not be read, so the rest of the file was skipped",
    ]


def test_the_queue_of_squeue_is_not_taken_for_accounts(tmp_path):
    written(tmp_path, '{"jobs": [{"account": "a", "job_id": 1, "submit_time": 5}]}', "squeue.json")
    assert not any(isinstance(part, JobLog) for part in read(tmp_path)[0])


@pytest.mark.parametrize("seed", range(6))
def test_where_the_pieces_end_does_not_matter(seed):
    rng, jobs = random.Random(seed), [sacct_job(job, (23, 11)) for job in JOBS[:12].itertuples()]
    jobs[3]["name"] = '"jobs": [ ]} \\ é' * 40
    text, scanner, found = sacct_json(jobs, indent=rng.choice([None, 2])), JobScanner(), []
    while text:
        size = rng.choice([1, 7, 300, 3000])
        found += scanner.jobs_in(text[:size])
        text = text[size:]
    assert [*found, *scanner.jobs_in("", is_last=True)] == jobs and scanner.faults == []
