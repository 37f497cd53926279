import bz2
import gzip
import lzma
import random
import sys

import numpy as np
import pytest

from tbdesk.features.jobs.model import Log
from tbdesk.features.jobs.reader import JobLogReader
from tbdesk.features.jobs.summaries import summary
from tbdesk.model.answers import Answers
from tbdesk.storage import local, volumes
from tests.support import wire
from tests.support.jobs import FIGURES, JOB_DATA, TABLE, figures, only, parts_of, read, written
from tests.support.reading import follow_until, new_session, snapshot_of
from tests.support.volumes import CountingDisk

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EVENT = "2024-03-01 09:00:{:02}: {} workload vgg16_50.tf.9iter.{}\n"
STEP = "2024-03-01 09:00:{:02}: Step {}, loss=nan (100.0 examples/sec; 0.500 sec/batch)\n"
MEMORY = "".join(
    f"{n}.5 {4096 * (1 + n % 2)} {4096 if n % 2 else -4096}\n" + ("7\n" if n % 100 == 99 else "") for n in range(30_000)
)
SAMPLES = [path for path in sorted(JOB_DATA.rglob("*.*")) if path.suffix != ".json"]


@pytest.mark.parametrize("packer", [gzip, bz2, lzma, zstd])
def test_compressed_files_are_known_by_content_and_followed(tmp_path, packer):
    first, rest = TABLE[:150].encode(), TABLE[150:].encode()
    assert (
        figures(only(written(tmp_path / "a", packer.compress(first) + packer.compress(rest), "export").parent))
        == FIGURES
    )
    packed = packer.compress(MEMORY.encode())
    path = written(tmp_path / "b", packed + packed[:40], "trace")
    reader = JobLogReader().open_file(str(path), "", Answers)
    reading = reader.read(local.status(path), bool)
    assert len(reading.contents) >= 30_000 and "is cut off at byte" in reading.problems[-1].message
    wire.append(path, packed[40:])
    reading = reader.read(local.status(path), bool)
    assert (len(reading.contents), len(reading.contents.marks), reading.problems) == (60_000, 600, ())


def test_text_before_damage_or_an_unpacking_limit_is_kept(tmp_path):
    (trace,), (problem,) = read(written(tmp_path, gzip.compress(MEMORY.encode()) + b"garbage" * 9, "a"))
    assert len(trace) == 30_000 and "gzip data is damaged" in problem
    (log,), problems = read(written(tmp_path, bz2.compress(TABLE.encode() + b"x" * (66 << 20)), "b"))
    assert figures(log) == FIGURES
    assert "line 7 is longer than 1 MiB" in problems[0] and "times its size" in problems[1]
    (log,), (problem,) = read(written(tmp_path, bz2.compress(TABLE.encode() + b"\n" * 2_200_000), "c"))
    assert figures(log) == FIGURES and "10 lines for each of its bytes" in problem


def test_the_uncompressed_copy_is_preferred(tmp_path):
    written(tmp_path, bz2.compress(TABLE[:140].encode()), "jobs.csv.bz2")
    assert figures(only(written(tmp_path, TABLE).parent)) == FIGURES


@pytest.mark.parametrize("text", [MEMORY, TABLE + TABLE.partition("\n")[2] * 900], ids=["memory", "table"])
def test_a_file_read_as_it_grows_equals_one_read_at_once(tmp_path, text):
    rng = random.Random(0)
    at = 500
    path = written(tmp_path, text[:at])
    reader = JobLogReader().open_file(str(path), "", Answers)
    while at < len(text):
        end = at + rng.randrange(1, 40_000)
        wire.append(path, text[at:end].encode())
        at = end
        while not (reading := reader.read(local.status(path), lambda: rng.random() < 0.5)).caught_up:
            pass
    assert (summary(reading.contents), reading.problems) == (summary(only(path)), ())


def test_an_export_that_is_written_again_is_read_again(tmp_path):
    text = TABLE + TABLE.partition("\n")[2] * 900
    path = written(tmp_path, text)
    reader = JobLogReader().open_file(str(path), "", Answers)
    reader.read(local.status(path), bool)
    path.write_text(text.replace(",8,PENDING", ",6,PENDING", 1) + "\n")
    assert reader.read(local.status(path), bool).contents.gpus[4] == 6


def test_a_log_that_begins_empty_is_noticed(tmp_path):
    wire.write(tmp_path, wire.scalar(0))
    path = written(tmp_path, "", "case0.output")
    session = new_session(following=True)
    session.open([str(tmp_path)])
    assert parts_of(session.finish()) == []
    wire.append(path, EVENT.format(0, "Queued", 1).encode())
    follow_until(session, parts_of)
    wire.append(path, (EVENT.format(3, "Started", 1) + EVENT.format(9, "Started", 1)).encode())
    snapshot = follow_until(session, lambda snapshot: figures(parts_of(snapshot)[0])["mean_queuing_s"] == 3)
    assert [dataset.name for dataset in snapshot.sources[0].datasets] == [".", "."]


def test_unrelated_files_are_skipped_after_a_short_look(tmp_path):
    rng = np.random.default_rng(0)
    for name, contents in {
        "epochs.csv": "epoch,start_time,end_time,loss\n" + "1,0,5,0.5\n" * 200_000,
        "homework.csv": "student,submit_time,grade\nann,2024-03-01 09:00:00,5\n",
        "videos.csv": "name,creation_time,duration\na.mp4,2024-03-01 09:00:00,5\n",
        "form.csv": "submit,start,end\nyes,no,maybe\n",
        "usage.csv": "step,memory_used\n1,5\n",
        "scores.txt": "91.5%, 88%\n92%, 89%\n",
        "points.txt": "".join(f"{n} {a} {b}\n" for n, (a, b) in enumerate(rng.integers(0, 9999, (99, 2)))),
        "counts.txt": "".join(f"{n} {4000 * n} 4000\n" for n in range(99)),
        "matrix.txt": (" ".join(["0.5"] * 18) + "\n") * 9,
        "train.log": "submitting job\nstep 1, loss 0.5\n",
        "model.ckpt.data-00000-of-00001": rng.bytes(3 << 20),
        **{f"label{n}.txt": "0 0.5 0.5 0.2 0.2\n" for n in range(300)},
    }.items():
        written(tmp_path, contents, name)
    with volumes.mount(tmp_path, disk := CountingDisk()):
        snapshot = snapshot_of(tmp_path)
    assert (snapshot.sources[0].datasets, snapshot.problems) == ((), ())
    assert (max(disk.bytes_by_path.values()) // 1024, len(disk.bytes_by_path)) == (16, 111)
    assert "200 files in the folder itself" in snapshot.sources[0].search_stats.skipped


def test_half_a_line_makes_no_job(tmp_path):
    whole = EVENT.format(0, "Queued", 1) + EVENT.format(1, "Queued", 12)
    for last in (
        EVENT.format(2, "Started", 12)[:-2].replace("9iter", "8iter"),
        EVENT.format(2, "Queued", 13)[:-2].replace("vgg", "x"),
    ):
        (log,), problems = read(written(tmp_path, whole + last, "case.output"))
        assert (log.numbers.tolist(), problems) == ([1, 12], ["line 3 is cut off, and was skipped"])


def test_untimed_steps(tmp_path):
    training = "Step\tImg/sec\tloss\n1\timages/sec: 137.8 +/- 0.2 (jitter = 0.4)\t7.830\ntotal images/sec: 1\n"
    log = only(written(tmp_path, training + training[:-30], "vgg16_25.tf.9iter.0.output"))
    assert (log.steps.tolist(), log.speeds.tolist(), log.losses.tolist(), log.times) == ([1], [137.8], [7.83], None)
    log = only(written(tmp_path, "1\t32.4 examples/sec\n2\t30.0 examples/sec\n", "renamed.txt"))
    assert (log.speeds.tolist(), log.losses, log.batch_size) == ([32.4, 30], None, None)


def test_cumulative_speed_ignores_padding(tmp_path):
    log = only(
        written(tmp_path, STEP.format(1, 0) + STEP.format(2, 1) + STEP.format(3, 2), "vgg16_25_1min.tf.9iter.0.output")
    )
    assert summary(log)["final_cum_speed"] == 25 * 3 / 2.5


def test_memory_keeps_the_order_of_equal_times(tmp_path):
    text = "=====\n1\n2.0 30 30\n1.0 10 10\n2.0 20 -10\n\n2\n3.0 20 0\n4.0 5\n5.0 99 79\n6.1"
    (trace,), problems = read(written(tmp_path, text, "vgg_1_output.txt"))
    assert (trace.used.tolist(), trace.marks.tolist()) == ([10, 30, 20, 99], [0.002, 0.002])
    assert [summary(trace)[key] for key in ("peak_bytes", "average_bytes")] == [99, None]
    assert [problem.split(",")[0] for problem in problems] == [
        "line 9 is not a time and two byte counts",
        "line 11 is cut off",
    ]


def test_gpu_logs_from_powershell_and_without_a_header(tmp_path):
    lines = (JOB_DATA / "gpu/units.csv").read_text().splitlines()[:41]
    expected = summary(only(written(tmp_path, "\n".join(lines) + "\n", "a")))
    assert expected["gpus"] == 4
    assert summary(only(written(tmp_path, "\r\n".join(lines).encode("utf-16"), "b"))) == expected
    guessed = only(written(tmp_path / "c", "\n".join(lines[1:]) + "\n").parent)
    assert summary(guessed) == expected and "guess" in guessed.note
    assert guessed.readings["memory.total"][0] == 40960


@pytest.mark.parametrize("seed", range(4))
def test_damaged_samples_give_data_or_a_message(tmp_path, seed):
    rng = random.Random(seed)
    junk = [b"", b"\n", b'"', b"\0", b"-", b"9" * 400, b"\xff", b"|", b",", b"1e999", b"nan"]
    for sample in SAMPLES * 3:
        data = bytearray(sample.read_bytes()[: rng.choice([300, 3000, 9000])])
        for _ in range(rng.choice([1, 5, 30])):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 9])] = rng.choice(junk)
        parts, problems = read(written(tmp_path, bytes(data), sample.name))
        assert not any("an error in tbdesk" in problem for problem in problems), (sample, problems)
        assert all(summary(part)["count"] == len(part) for part in parts if isinstance(part, Log))
