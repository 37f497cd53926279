import json
import os
import pstats
import re
import subprocess
import sys
import tracemalloc

import pytest

from tbdesk import cli
from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.places import DATA
from tests.support.systems import IS_WINDOWS, NO_SUCH_FILE, needs_missing_display, not_on_windows


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["info", "resume"], 0, ""),
        (["info", "degenerate/version_only"], 0, ""),
        (["info", "degenerate"], 0, "at byte 194 fails its checksum"),
        (["info", "degenerate", "--strict"], 1, "at byte 194"),
        (["info", "resume", "missing"], 0, f"missing: cannot be read: {NO_SUCH_FILE}"),
        (["info", "missing"], 1, NO_SUCH_FILE),
        (["info", "settings"], 1, "searched 1 folder, 6 files.\ntbdesk: tbdesk opens TensorBoard event files"),
        (["info", "README.md"], 1, "not in a format that tbdesk can read"),
        (["info"], 2, "PATH"),
        (["export", "resume", "-o", "x.xlsx"], 2, "must end in"),
        (["export", "resume", "-o", "-", "--tags", "("], 2, "not a valid regular expression"),
        (["export", "resume", "-o", "-", "--tags", "zzz"], 1, "no scalars match"),
        (["export", "resume", "-o", "missing/x.csv"], 1, "missing/x.csv could not be written"),
        (["plot", "resume", "-o", "missing/x.png"], 1, "missing/x.png could not be written"),
        (["plot", "resume", "-o", "x.jpg"], 2, "must end in"),
        (["plot", "resume", "-o", "x.png", "--smoothing", "1"], 2, "from 0 to 0.999"),
        (["plot", "resume", "-o", "x.png", "--size", "big"], 2, "1600x900"),
        (["plot", "resume", "-o", "x.png", "--size", "30000x30000"], 1, "too many for a PNG"),
        (["demo", "--out", "README.md/x"], 1, "README.md" if IS_WINDOWS else "Not a directory"),
        (["bench", "resume"], 1, "not a file"),
        pytest.param(
            ["resume"],
            1,
            "no display to open a window on. These commands work without one:\n  tbdesk plot",
            marks=needs_missing_display,
        ),
        pytest.param(["demo"], 1, "tbdesk export", marks=needs_missing_display),
    ],
)
def test_exit_status_and_message(arguments, status, message):
    done = tbdesk(*arguments, cwd=DATA)
    assert (done.returncode, bool(done.stderr)) == (status, bool(message))
    assert message in done.stderr


@needs_missing_display
def test_a_display_that_does_not_answer_is_explained():
    done = tbdesk(env={"DISPLAY": "unix:9999"})
    assert (done.returncode, "tbdesk plot" in done.stderr) == (1, True)


def test_version_names_the_reader():
    assert "native reader" in tbdesk("--version").stdout
    assert "python reader" in tbdesk("--version", env={"TBDESK_READER": "python"}).stdout


@not_on_windows("Windows has no full device; tests/windows closes a pipe")
def test_a_closed_pipe_and_a_full_device():
    read_end, write_end = os.pipe()
    os.close(read_end)
    assert tbdesk("export", DATA / "keras_fit", "-o", "-", stdout=write_end).stderr == ""
    os.close(write_end)
    with open("/dev/full", "w") as full:
        done = tbdesk("info", DATA / "resume", stdout=full)
    assert (done.returncode, done.stderr) == (1, "tbdesk: standard output: No space left on device\n")


def test_info_escapes_control_characters_and_prints_strict_json(tmp_path, capsys):
    from tbdesk.writers import SummaryWriter

    with SummaryWriter(tmp_path) as writer:
        writer.add_hparams({"clip": float("inf")}, {"\x1b[2Jloss": 1}, name=".")
    cli.run(["info", str(tmp_path)])
    assert r"\x1b[2Jloss" in capsys.readouterr().out
    cli.run(["info", "--json", str(tmp_path)])
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["runs"]["."]["hparams"] == {"clip": "inf"}


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import tbdesk; tbdesk.load", "PySide6 pandas"),
        ("from tbdesk import cli; cli.run(['info', 'resume/no_purge'])", "PySide6 pandas numpy google.protobuf"),
        ("import tbdesk.app.application", "pandas google.protobuf tensorboard tbdesk.formats.printed.parsing"),
    ],
)
def test_heavy_imports_wait_until_needed(code, absent):
    check = f"import sys; {code}; print(set({absent.split()}) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=DATA, text=True).endswith("set()\n")


@pytest.mark.parametrize("reader", ["native", "python"])
@pytest.mark.parametrize("flags", ["", "-checksum", "--parseproto", "-bufsize 1 --checksum=true", "-bufsize=9000000"])
def test_bench_counts_exactly(tmp_path, capsys, reader, flags):
    data = wire.VERSION + wire.scalars(range(1000)) + wire.record(b"") + wire.restart(0, 0)
    path = wire.write(tmp_path, data + wire.scalar(1)[:20])
    assert cli.run(["bench", str(path), *flags.split(), "--reader", reader]) == 0
    first, second = capsys.readouterr().out.splitlines()
    assert first == f"all done; read 1003 records ({len(data) - 16 * 1003} bytes payload)"
    assert re.fullmatch(rf"[\d.]+ MB/s, \d+ records/s \([\d.]+ s, {reader} reader\)", second)


@pytest.mark.parametrize("reader", ["native", "python"])
def test_bench_checks_only_what_it_is_asked_to(tmp_path, capsys, reader):
    path = wire.write(tmp_path, wire.scalar(0) + wire.flipped(wire.scalar(1), 30) + wire.record(b"\xff"))
    for flags, count, warnings in (
        ([], 3, 0),
        (["-checksum=false"], 3, 0),
        (["-checksum"], 2, 1),
        (["-parseproto"], 2, 2),
    ):
        cli.run(["bench", *flags, "-reader", reader, str(path)])
        output = capsys.readouterr()
        assert (f"read {count} records" in output.out, len(output.err.splitlines())) == (True, warnings)


def test_bench_profiles_and_ballast(tmp_path):
    path = wire.write(tmp_path, wire.scalars(range(10)))
    done = tbdesk("bench", "-cpuprofile", "cpu", "--memprofile=mem", "-ballast", 1000, path, cwd=tmp_path)
    assert "ballast len: 1000\n" in done.stdout
    assert "count_file" in pstats.Stats(str(tmp_path / "cpu")).get_stats_profile().func_profiles
    assert tracemalloc.Snapshot.load(str(tmp_path / "mem")).statistics("filename")
