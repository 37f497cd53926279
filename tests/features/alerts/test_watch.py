import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from tbdesk import cli
from tests.journeys.desktop import eventually
from tests.support import wire
from tests.support.alerts import losses, nan_from, write_troubled
from tests.support.commands import tbdesk

on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs a POSIX shell and terminal")
COPY_VARIABLES = "import os; print(*(os.environ['TBDESK_ALERT_' + name] for name in ('KIND', 'RUN', 'STEP', 'VALUE')))"


def once(capsys, *arguments):
    status = cli.run(["watch", *map(str, arguments), "--once"])
    return status, *capsys.readouterr()


def test_once_with_json(tmp_path, capsys):
    status, out, _ = once(capsys, write_troubled(tmp_path), "--json", "--alert", "loss > 8")
    found = [[json.loads(line)[key] for key in ("kind", "run", "tag", "step", "value")] for line in out.splitlines()]
    assert status == 3
    assert sorted(found) == [
        ["condition", "spiked", "loss", 200, 9],
        ["non_finite", "diverged", "loss", 300, "nan"],
        ["spike", "spiked", "loss", 200, 9],
    ]


def test_the_other_exit_statuses(tmp_path, capsys):
    wire.write(tmp_path, losses())
    assert once(capsys, tmp_path) == (0, "", "")
    assert once(capsys, tmp_path / "missing")[0] == 1
    status, _, error = once(capsys, tmp_path, "--alert", "los > 1")
    assert status == 1 and "no run has “los”" in error
    with pytest.raises(SystemExit, match="2"):
        once(capsys, tmp_path, "--alert", "loss >")


def test_a_workspace_gives_conditions_but_no_command(tmp_path, capsys):
    wire.write(tmp_path / "logs", losses())
    command = f"echo > {tmp_path / 'ran'}"
    view = {"alerts": {"conditions": ["ppl < 3"], "exec": command, "command": command}}
    view["runs"] = {"formulas": [{"name": "ppl", "expression": "exp(loss)"}]}
    (tmp_path / "a.tbdesk").write_text(json.dumps({"version": 1, "sources": ["logs"], "view": view}))
    status, out, _ = once(capsys, tmp_path / "a.tbdesk")
    assert status == 3 and "ppl < 3" in out and not (tmp_path / "ran").exists()


@on_posix
def test_a_name_reaches_the_command_as_text(tmp_path, capsys):
    name = "it's $(echo no); `echo no`"
    wire.write(tmp_path / name, losses({200: 9}))
    _, out, error = once(capsys, tmp_path, "--json", "--exec", 'echo "$TBDESK_ALERT_RUN"; exit 4')
    assert json.loads(out)["run"] == name
    assert error.splitlines() == [f"tbdesk: --exec: {name}", "tbdesk: --exec: the command ended with status 4"]


@on_posix
def test_following_on_a_terminal(tmp_path):
    start = time.time() - 300
    path = wire.write(tmp_path / "logs/run", losses({200: 9}, range(300), since=start))
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    shown = bytearray()

    def has_shown(text):
        with contextlib.suppress(BlockingIOError):
            shown.extend(os.read(ours, 1 << 16))
        return text in shown

    hook = shlex.join([sys.executable, "-c", COPY_VARIABLES])
    command = [sys.executable, "-m", "tbdesk", "watch", tmp_path / "logs", "--exec", hook]
    # A shell makes its background jobs ignore Ctrl+C, and their children inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, preexec_fn=heed_ctrl_c) as process:
        try:
            eventually(lambda: has_shown(b"1 running, 1 alert"))
            wire.append(path, losses(nan_from(300), range(300, 303), since=start + 300))
            eventually(lambda: has_shown(b"--exec: non_finite run 300 nan"))
            eventually(lambda: has_shown(b"1 running, 2 alerts"))
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert b"run: loss spiked to 9 at step 200." in shown and b"--exec: spike" not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_the_word_alone_opens_a_folder_of_that_name(tmp_path):
    assert tbdesk("watch", cwd=tmp_path).returncode == 2
    (tmp_path / "watch").mkdir()
    assert "no display to open a window on" in tbdesk("watch", cwd=tmp_path).stderr
