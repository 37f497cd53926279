"""Which column is which in an nvidia-smi log with no header."""

import itertools
import re

import pytest

from tests.support.jobs import notes_of, only, written
from tests.support.places import DATA

SAMPLE = DATA / "awkward_jobs/smi-free-memory.csv"
# Each has the load and the memory in use at each poll.
HISTORIES = {
    "starts": [(0, 9000), (0, 9000), (90, 30000), (95, 30000)],
    "ends": [(90, 30000), (90, 29000), (0, 9000), (0, 8000), (0, 7000)],
    "grows": [(90, 9000 + poll) for poll in range(5)],
    "is idle": [(0, 4), (0, 5), (0, 4)],
    "is full": [(90, 40000), (0, 40001), (90, 40002), (90, 40003)],
}


def log_of(order, *histories, totals=(40960, 24576)):
    lines = []
    for second, poll in enumerate(zip(*histories, strict=True)):
        for gpu, (load, used) in enumerate(poll):
            sizes = {"total": totals[gpu], "used": used, "reserved": 500, "free": totals[gpu] - 500 - used}
            cells = ", ".join(f"{sizes[name]} MiB" for name in order)
            lines.append(f"2024/03/01 09:00:{second:02}.000, {gpu}, {load} %, {cells}\n")
    return "".join(lines)


def test_the_sample_and_the_header_that_its_note_suggests(tmp_path):
    log = only(SAMPLE)
    assert log.readings["memory.used"].tolist() == list(range(30960, 30966))
    assert log.readings["memory.total"][0] == 40960 and "Column 8 is taken as the memory in use" in log.note
    header = re.search("“(.*)”", notes_of(SAMPLE))[1].replace("free, memory.used", "used, memory.free")
    corrected = written(tmp_path, f"{header}\n{SAMPLE.read_text()}")
    assert only(corrected).readings["memory.used"][0] == 10000 and "“memory.free”" in notes_of(corrected)


@pytest.mark.parametrize("history", HISTORIES)
@pytest.mark.parametrize("names", ["used free", "used total", "used free total", "used free reserved total"])
def test_the_memory_in_use_is_found_in_any_order(tmp_path, history, names):
    for order in list(itertools.permutations(names.split()))[:: len(names.split()) - 1]:
        readings = only(written(tmp_path, log_of(order, HISTORIES[history]))).readings
        assert readings["memory.used"].tolist() == [used for _, used in HISTORIES[history]], order
        assert list(readings.get("memory.total", []))[:1] == ([40960] if "total" in order else []), order


def test_gpus_of_different_sizes(tmp_path):
    readings = only(written(tmp_path, log_of(("free", "total", "used"), *[HISTORIES["grows"]] * 2))).readings
    assert (readings["memory.used"][:2].tolist(), readings["memory.total"][:2].tolist()) == ([9000] * 2, [40960, 24576])


def test_a_doubt_is_stated(tmp_path):
    steady = log_of(("total", "used", "free"), [(90, 9000)] * 3)
    usual_query = log_of(("total", "free", "used"), [(90, 9000)] * 3).replace("%,", "%, 40 %,")
    for text in (steady, usual_query):
        log = only(written(tmp_path, text))
        assert log.readings["memory.used"][0] == 9000 and "may be the free memory" in log.note
    assert "may be the free memory" in only(written(tmp_path, log_of(("free", "total"), HISTORIES["starts"]))).note


def test_the_power_limit_is_not_taken_for_the_power_drawn(tmp_path):
    text = "".join(f"90 %, 9000 MiB, 400.00 W, {watts}.50 W\n" for watts in (250, 260, 270))
    assert only(written(tmp_path, text)).readings["power.draw"].tolist() == [250.5, 260.5, 270.5]


@pytest.mark.parametrize("title", ["```\n", "sep=,\n", "GPU log of node 7,,,,,,,\n\n"])
def test_title_lines_above_the_rows(tmp_path, title):
    assert only(written(tmp_path, title + SAMPLE.read_text())).readings["memory.used"][0] == 30960
