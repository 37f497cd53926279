"""Pipes, consoles with a legacy code page, Ctrl+C, and child processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import tbdesk as api
from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.systems import only_on_windows

pytestmark = [only_on_windows, pytest.mark.integration]
NAME = "потеря-λ"


@pytest.fixture
def logs(tmp_path):
    wire.write(tmp_path / "logs" / NAME, wire.scalar(0, 1.0, "loss") + wire.scalar(1, float("nan"), "loss"))
    return tmp_path / "logs"


def in_a_console(tmp_path, *arguments, interrupt_at=""):
    """Returns the command's exit status, and the text on the console."""
    script, result = Path(__file__).with_name("in_a_console.py"), tmp_path / "result.json"
    command = [sys.executable, script, result, interrupt_at, sys.executable, "-m", "tbdesk", *arguments]
    subprocess.run(command, creationflags=subprocess.CREATE_NEW_CONSOLE, check=True, timeout=120)
    return json.loads(result.read_text())


def test_a_pipe_gets_utf8(logs):
    done = tbdesk("info", logs, logs / "нет", encoding="utf-8")
    assert NAME in done.stdout and "нет" in done.stderr


def test_an_encoding_that_the_user_asks_for_is_kept(logs):
    output = tbdesk("info", logs, env={"PYTHONIOENCODING": "cp1251"}, encoding="cp1251").stdout
    assert "потеря-\\u03bb" in output


def test_exported_data_is_the_same_in_a_pipe_as_in_a_file(logs, tmp_path):
    tbdesk("export", logs, "-o", tmp_path / "out.csv")
    piped = subprocess.check_output([sys.executable, "-m", "tbdesk", "export", logs, "-o", "-"])
    assert piped == (tmp_path / "out.csv").read_bytes()


def test_a_closed_pipe_is_no_error(logs):
    read_end, write_end = os.pipe()
    os.close(read_end)
    assert tbdesk("info", logs, stdout=write_end).stderr == ""
    os.close(write_end)


@pytest.mark.parametrize("command", [["info"], ["export", "-o", "-"]])
def test_a_console_with_a_legacy_code_page_shows_every_name(logs, tmp_path, command):
    status, shown = in_a_console(tmp_path, *command, logs)
    assert status == 0 and NAME in shown


def test_ctrl_c_ends_watching(logs, tmp_path):
    status, shown = in_a_console(tmp_path, "watch", logs, interrupt_at="became NaN")
    assert status == 130 and "Traceback" not in shown


def test_a_hook_runs_in_cmd(logs):
    done = tbdesk("watch", logs, "--once", "--exec", "echo step %TBDESK_ALERT_STEP% & exit 4", encoding="utf-8")
    assert "--exec: step 1" in done.stderr and "status 4" in done.stderr


def test_show_returns_while_the_window_is_open(logs):
    api.show(logs)
    (window,) = [child for child in psutil.Process().children() if str(logs) in child.cmdline()]
    for process in [*window.children(recursive=True), window]:
        process.kill()
