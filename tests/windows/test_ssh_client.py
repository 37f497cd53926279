"""ssh's pipes and prompts on Windows, and remote paths that are joined with backslashes."""

import os
import shutil

import pytest

from tbdesk.storage.remote import askpass
from tests.support import wire
from tests.support.network import Loop, free_port
from tests.support.places import DATA, ROOT
from tests.support.reading import follow_until
from tests.support.systems import only_on_windows

pytestmark = [only_on_windows, pytest.mark.integration]
PASSWORD = "pässword"


@pytest.fixture
def passwords_tried(tmp_path, monkeypatch):
    """Serves tmp_path/far as the root of every host."""
    import asyncssh
    from distlib.scripts import ScriptMaker

    class Server(asyncssh.SSHServer):
        def password_auth_supported(self):
            return True

        def validate_password(self, username, password):
            tried.append(password)
            return password == PASSWORD

    async def listen():
        return await asyncssh.listen(
            "127.0.0.1",
            port,
            server_factory=Server,
            server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, chroot=os.fsencode(tmp_path / "far")),
            gss_host=None,
        )

    async def stop():
        server.close()

    tried, port, loop = [], free_port(), Loop()
    (tmp_path / "bin").mkdir()
    (tmp_path / "far").mkdir()
    programs = ["ssh = tests.windows.ssh_stand_in:main", "tbdesk = tbdesk.cli:main"]
    ScriptMaker(None, str(tmp_path / "bin")).make_multiple(programs)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("STAND_IN_PORT", str(port))
    server = loop.run(listen())
    yield tried
    loop.run(stop())
    loop.close()


def test_one_login_serves_two_sources_and_a_growing_log_is_followed(tmp_path, passwords_tried, opened):
    shutil.copytree(DATA / "keras_fit", tmp_path / "far" / "keras_fit")
    log = wire.write(tmp_path / "far" / "live" / "a" / "b", wire.scalar(0))
    expected = sum(run.points for run in opened(tmp_path / "far").finish().runs)
    with askpass.showing_prompts(lambda prompt: prompt.answer.set_result(PASSWORD)):
        session = opened("cluster:/keras_fit", "ssh://cluster/live")
        snapshot = session.finish()
        assert (sum(run.points for run in snapshot.runs), snapshot.problems) == (expected, ())
        assert "live/a/b" in [run.name for run in snapshot.runs]
        wire.append(log, wire.scalar(1))
        session.refresh()
        follow_until(session, lambda snapshot: sum(run.points for run in snapshot.runs) == expected + 1)
    assert passwords_tried == [PASSWORD]


def test_a_cancelled_login_tries_no_password(passwords_tried, opened):
    with askpass.showing_prompts(lambda prompt: prompt.answer.set_result(None)):
        (problem,) = opened("ssh://cluster/logs").finish().problems
    assert "cancelled" in problem.message and passwords_tried == []
