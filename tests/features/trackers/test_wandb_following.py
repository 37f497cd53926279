"""W&B logs that grow, are damaged or are replaced. The property tests are seeded."""

import io
import itertools
import random

import pytest

from tbdesk import kernel
from tbdesk.features.trackers.wandb.log_file import SILENCE_SECONDS, WandbFileReader
from tbdesk.storage import local, volumes
from tests.kernel.fuzzing_wandb import any_payload, compare_wandb, everything
from tests.support import wandb_logs as logs
from tests.support import wire
from tests.support.volumes import CountingDisk


class FollowedLog:
    def __init__(self, path, should_pause=bool):
        self.path, self.should_pause = str(path), should_pause
        self.age = 0
        self.reader = WandbFileReader(self.path, "id", clock=lambda: path.stat().st_mtime + self.age)
        self.read()

    def read(self):
        while not (reading := self.reader.read(local.status(self.path), self.should_pause)).caught_up:
            pass
        self.state, self.messages = reading.contents.tracked.state, [problem.message for problem in reading.problems]
        block = reading.contents.segments[0].scalars.get("loss")
        self.steps = block.steps.tolist() if block else []
        assert not block or block.values.tolist() == self.steps
        return self


def test_the_kernel_agrees_with_its_twin(tmp_path):
    assert sum(compare_wandb(seed, tmp_path) for seed in range(150)) > 1000


def test_the_kernel_reads_ordinary_rows_and_skips_summaries():
    records = [logs.summary({"a": 1}), logs.row(3, {"a": {"b": 0.1}, "c": "x"}), logs.readings({"cpu": 2}, 5.5)]
    data = logs.framed(records)
    used, found, _, values, names = kernel.named("native").scan_wandb(data[7:], 7)
    assert (used, memoryview(found).cast("i").tolist()[1::3]) == (len(data) - 7, [1, 2])
    assert names == [b"na.b", b"oc", b"n_step", b"n_timestamp", b"n_runtime", b"ncpu"]
    assert memoryview(values).cast("d").tolist() == [0.1, 0, 3, wire.START + 3, 3, 5.5, 2]


@pytest.mark.parametrize("seed", range(15))
def test_a_log_that_grows_reads_like_the_whole_log(tmp_path, seed):
    rng = random.Random(seed)
    data = logs.framed([*logs.losses([0]), *(any_payload(rng, step) for step in range(60))])
    path = logs.write(tmp_path, b"")
    reader = WandbFileReader(str(path), "id")
    size = 0
    while size < len(data):
        piece = data[size : size + rng.choice([1, 6, 500, 20_000])]
        wire.append(path, piece)
        size += len(piece)
        followed = everything(reader, path)
    assert followed == everything(WandbFileReader(str(path), "id"), path)


@pytest.mark.parametrize("seed", range(30))
def test_damage_costs_only_the_records_that_it_touches(tmp_path, seed):
    rng = random.Random(seed)
    data = bytearray(logs.framed([*logs.losses(range(900)), logs.finish()]))
    at = rng.choice(
        [rng.randrange(7, len(data)), logs.BLOCK_SIZE + rng.randrange(-30, 12), len(data) - rng.randrange(1, 200)]
    )
    size = min(rng.choice([1, 1, 300, logs.BLOCK_SIZE]), len(data) - at)
    data[at : at + size] = bytes(byte ^ rng.randrange(1, 256) for byte in data[at : at + size])
    log = FollowedLog(logs.write(tmp_path, bytes(data)), should_pause=lambda: seed % 2)
    log.age = SILENCE_SECONDS + 1
    log.read()
    assert log.messages and log.steps == sorted(set(log.steps))
    assert 900 - len(log.steps) <= 2 + size // len(logs.losses([0])[0])


def test_only_what_is_new_is_read(tmp_path):
    path = logs.write(tmp_path, logs.losses(range(5000)))
    with volumes.mount(tmp_path, disk := CountingDisk()):
        log = FollowedLog(path)
        disk.counts.clear()
        assert log.read().state == "running" and disk.counts == []
        wire.append(path, added := logs.framed(logs.losses([5000]), path.stat().st_size))
        assert log.read().steps == list(range(5001))
    assert sum(disk.counts) < len(added) + 500


@pytest.mark.parametrize("failing_read", range(2, 7))
def test_a_read_that_fails_adds_no_point_twice(tmp_path, failing_read):
    records = [one for step in range(1500) for one in (*logs.losses([step]), logs.printed("a line\n"))]
    reads = itertools.count(1)

    class FailingFile(io.FileIO):
        chunk_size = 1000

        def readinto(self, target):
            if next(reads) == failing_read:
                raise OSError("the connection broke")
            return super().readinto(target)

    class FailingDisk(local.LocalVolume):
        open_file = staticmethod(FailingFile)

    log = FollowedLog(path := logs.write(tmp_path, b""))
    path.write_bytes(logs.framed(records))
    with volumes.mount(tmp_path, FailingDisk()), pytest.raises(OSError, match="broke"):
        log.read()
    assert log.read().steps == list(range(1500))


def test_a_run_counts_as_killed_once_its_log_stays_still(tmp_path):
    data = logs.framed([*logs.losses(range(3)), logs.finish()])
    log = FollowedLog(path := logs.write(tmp_path, data[:-20]))
    assert (log.state, log.steps, log.messages) == ("running", [0, 1], [])
    log.age = SILENCE_SECONDS + 1
    assert log.read().state == "killed" and "ends inside the record at byte" in log.messages[0]
    wire.append(path, data[-20:])
    assert (log.read().state, log.steps, log.messages) == ("finished", [0, 1, 2], [])


@pytest.mark.parametrize("end", [400, None])
def test_zeros_that_turn_into_data_are_read_again(tmp_path, end):
    data = logs.framed(logs.losses(range(9)))
    log = FollowedLog(path := logs.write(tmp_path, data[:200] + bytes(len(data[200:end])) + data[end or len(data) :]))
    assert "damaged" in log.messages[0]
    wire.overwrite(path, 0, data)
    assert (log.read().steps, log.messages) == (list(range(9)), [])


@pytest.mark.parametrize("steps", [[7], list(range(1, 30))])
def test_a_replaced_log_is_read_again(tmp_path, steps):
    log = FollowedLog(logs.write(tmp_path, logs.losses(range(9))))
    logs.write(tmp_path, logs.losses(steps))
    assert (log.read().steps, log.messages) == (steps, [])


@pytest.mark.parametrize(
    ("header", "message"), [(b"damaged", "does not begin like"), (logs.HEADER[:6] + b"\x09", "version 9")]
)
def test_an_unknown_header_is_a_problem(tmp_path, header, message):
    log = FollowedLog(logs.write(tmp_path, header + logs.framed(logs.losses([1]))[7:]))
    assert log.steps == [1] and message in log.messages[0]
