"""On Windows, a program that has a file open can keep all others from using it."""

import os
import shutil
import subprocess
import sys
import threading

import pytest

from tbdesk.storage import volumes
from tbdesk.storage.output import replacing
from tbdesk.storage.places import config_file
from tbdesk.storage.stored import read_stored
from tests.support import wire
from tests.support.places import DATA
from tests.support.systems import only_on_windows

pytestmark = only_on_windows


def test_a_log_can_be_appended_to_renamed_and_deleted_in_the_middle_of_a_read(tmp_path):
    path = wire.write(tmp_path, b"one")
    with volumes.open_file(str(path)) as file:
        wire.append(path, b"two")
        path.rename(tmp_path / "renamed").unlink()
        assert file.read() == b"onetwo"
    assert not os.listdir(tmp_path)


def test_a_log_that_the_trainer_has_open_is_read(tmp_path, opened):
    with open(tmp_path / "a.tfevents", "wb", buffering=0) as file:
        file.write(wire.scalars(range(3)))
        assert [run.points for run in opened(tmp_path).finish().runs] == [3]


@pytest.mark.parametrize(
    "sample",
    [
        *("torch_all", "frameworks", "printed/crashed", "jobs/unfinished", "minddata/even", "tfdbg/full_tensor"),
        *("traces/torch-compute-bound", "embeddings", "compressed", "trackers/trackio-wal", "trackers/wandb-0.32"),
    ],
)
@pytest.mark.parametrize("timing", [{"poll": 3600, "full_poll": 3600}])
def test_no_file_stays_open_between_reads(tmp_path, opened, sample):
    logs = shutil.copytree(DATA / sample, tmp_path / "logs")
    assert opened(logs).finish().sources[0].datasets
    for path in [path for path in logs.rglob("*") if path.is_file()]:
        (tmp_path / "new").touch()
        os.replace(tmp_path / "new", path)  # This fails if the file is open in any way.
    shutil.rmtree(logs.rename(tmp_path / "renamed"))


def test_saving_waits_for_a_program_that_reads_the_file(tmp_path):
    path = wire.write(tmp_path, b"old")
    with open(path, "rb") as reader, replacing(str(path)) as file:
        file.write(b"new")
        threading.Timer(0.1, reader.close).start()
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_elsewhere_is_left_whole(tmp_path):
    path = wire.write(tmp_path, b"old")
    with open(path, "rb"), pytest.raises(PermissionError) as raised, replacing(str(path)) as file:
        file.write(b"new")
    assert raised.value.filename == str(path)
    assert path.read_bytes() == b"old" and list(tmp_path.iterdir()) == [path]


INSTANCE = """
import sys
from tbdesk.storage import cache
from tbdesk.storage.stored import read_stored, update_stored

for turn in range(40):
    update_stored(sys.argv[1], 1, lambda stored: {"count": stored.get("count", 0) + 1})
    for _ in range(5):
        assert read_stored(sys.argv[1], 1)["count"] > turn
        cache.put("shared", bytes([turn]) * 50_000)
        assert len(set(cache.get("shared") or b"0")) == 1
"""


def test_two_instances_share_the_settings_and_the_cache():
    path = config_file("counter.json")
    instances = [subprocess.Popen([sys.executable, "-c", INSTANCE, path]) for _ in range(2)]
    assert [instance.wait(100) for instance in instances] == [0, 0]
    assert read_stored(path, 1) == {"count": 80}
