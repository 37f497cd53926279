import json
import os
from xml.etree import ElementTree

import pytest

from tbdesk.charts.markers import OUTLINES
from tests.support.commands import tbdesk
from tests.support.profiles import CPU, PIPELINE, RECORDED, TEXT, copy_of
from tests.support.systems import IS_WINDOWS, needs_missing_display

# `profile` opens the window if there is a display, and Windows always has one.
NO_WINDOW = ["--no_plot"] if IS_WINDOWS else []
KEYS = "sampling_interval,cpu_core_cnt,pipeline,num_samples,pipeline time,tdt time,batch time,num_batches"


@pytest.fixture
def folder(tmp_path):
    copy_of("slow-consumer", tmp_path / "p", device=1)
    return copy_of("slow-first-map", tmp_path / "p")


def drawn(command, folder, *flags):
    svg = folder / "out.svg"
    output = ["--save", svg, *NO_WINDOW] if command == "profile" else ["-o", svg]
    result = tbdesk(command, folder, *output, *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return [element.text for element in ElementTree.parse(svg).findall(".//{*}text")], svg.read_text()


def test_the_summary(folder):
    (folder / CPU).unlink()
    result = tbdesk("profile", "--path=p", "--device_id", 0, *NO_WINDOW, cwd=folder.parent)
    *lines, sentence = result.stdout.splitlines()
    summary = dict(line.split(":", 1) for line in lines)
    waits = [int(line.split()[3]) for line in (folder / TEXT).read_text().splitlines() if line.startswith("0 0 ")]
    assert list(summary) == [*KEYS.split(","), "pipeline_file", "cpu_file", "bottleneck"]
    assert summary["pipeline"] == "Generator(id=4) -> Map(id=3) -> Map(id=2) -> Map(id=1) -> Batch(id=0)"
    assert (summary["pipeline time"], summary["tdt time"]) == (repr(sum(waits) / len(waits)), "0.0")
    assert summary["pipeline_file"] == os.path.join("p", PIPELINE)
    assert (summary["cpu_file"], summary["cpu_core_cnt"]) == ("None", "None")
    assert (summary["bottleneck"], sentence.startswith("Map (id 3) is the bottleneck")) == ("Map(id=3)", True)


@pytest.mark.parametrize(
    "flags",
    [
        pytest.param("", marks=needs_missing_display),
        "--no_plot .",
        "--no_plot=T --throughput f",
        "--throughput --no_plot TRUE --path . --marker None",
    ],
)
def test_flags_in_every_form_and_the_default_device(folder, flags):
    result = tbdesk("profile", *flags.split(), cwd=folder)
    assert (result.returncode, "bottleneck:consumer" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--device_id 7", 1, "the device ids here are 0, 1"),
        ("--path missing", 1, "found no MindData profile"),
        ("--no_plot=maybe", 2, "T, F, True or False"),
        ("--marker z", 2, "must be one of"),
        ("--top 0", 2, "must be from 1"),
        ("--save a.gif", 2, "must end in"),
    ],
)
def test_invalid_arguments(folder, flags, status, message):
    result = tbdesk("profile", *flags.split(), cwd=folder)
    assert (result.returncode, message in result.stderr) == (status, True)


def test_the_saved_picture_follows_the_flags(folder):
    plain, plain_svg = drawn("profile", folder, "--device_id=0")
    assert {"Time per batch (ms)", "Host (% of all 2 cores)", "Output queues (items)", "bottleneck"} <= set(plain)
    assert "Throughput (batches/s)" not in plain
    assert plain.count("Map (id 1)") == 1  # The queues and the CPU use of the ops share a legend.
    assert 'opacity="0.9' in plain_svg
    texts, svg = drawn(
        "profile",
        folder,
        "--device_id=0",
        "--throughput",
        "--top=1",
        "--plot_itv=4",
        "--alpha=0.5",
        "--width=3",
        "--marker=None",
    )
    assert ("Throughput (batches/s)" in texts, texts.count("Map (id 1)"), texts.count("Map (id 3)")) == (True, 1, 2)
    assert "Only one point in 4 is drawn" in texts
    assert 'opacity="0.5' in svg and 'stroke-width="4.2"' in svg
    # A marker is a polygon or a path, depending on the version of Qt.
    assert svg.count("<poly") + svg.count("<path") < (plain_svg.count("<poly") + plain_svg.count("<path")) / 2


def test_every_marker_has_a_different_shape():
    assert len({tuple((round(x, 3), round(y, 3)) for x, y in outline) for outline in OUTLINES.values()}) == 25


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"Queue depth (batches)", "Empty", "Time since the start"}),
        ("--all-devices --x batch", {"Device 0", "Device 1", "Time from one batch to the next (ms)"}),
        ("--panel cpu --stacked --per-worker", {"Ops, per worker (% of one core)", "Process memory", "I/O wait"}),
        ("--panel pipeline --device 0", {"Generator", "Training", "Output queues (items)"}),
    ],
)
def test_plot(folder, flags, expected):
    assert expected <= set(drawn("plot", folder, *flags.split())[0])


def test_info():
    profiles = json.loads(tbdesk("info", RECORDED, "--json").stdout)["profiles"]
    assert (len(profiles), profiles["slow-batch"]["devices"]["0"]["bottleneck"]) == (10, "Batch(id=0)")
    assert "Profile even, device 0: 100 batches, 5 ops\n  The run is balanced" in tbdesk("info", RECORDED).stdout
