import asyncio
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

import tbdesk as api
from tbdesk.storage.locations import Address
from tbdesk.storage.remote import askpass, ssh
from tests.support import wire
from tests.support.commands import tbdesk
from tests.support.reading import follow_until
from tests.support.ssh_hosts import CODE, PASSWORD

slow = pytest.mark.slow


@pytest.fixture(params=["asyncssh", pytest.param("sshd", marks=slow)])
def host(request, serve):
    wire.write((host := serve(request.param)).folder / "run", wire.scalars([1, 2]))
    return host


only_asyncssh = pytest.mark.parametrize("host", ["asyncssh"], indirect=True)
only_sshd = pytest.mark.parametrize("host", [pytest.param("sshd", marks=slow)], indirect=True)


@pytest.fixture
def answer():
    """Call it with the answers to ssh's prompts. It returns a list that gets the prompts that were shown."""

    def give(*answers):
        shown, waiting = [], list(answers)

        def show(prompt):
            shown.append(prompt)
            prompt.answer.set_result(waiting.pop(0))

        stack.enter_context(askpass.showing_prompts(show))
        return shown

    with ExitStack() as stack:
        yield give


def test_ssh_is_waited_for_even_if_the_connection_closes_meanwhile():
    async def stop_twice():
        program = ssh.Ssh(Address("ssh", "cluster"), [sys.executable, "-c", lingers])
        await program.start()
        await program.process.stdout.readline()
        stopping = asyncio.create_task(program.stop())
        await asyncio.sleep(0)
        stopping.cancel()
        with pytest.raises(asyncio.CancelledError):
            await stopping
        return program.process.returncode

    lingers = "import signal, time; signal.signal(15, signal.SIG_IGN); print(flush=True); time.sleep(0.2)"
    assert asyncio.run(stop_twice()) is not None


def test_a_password_and_a_second_factor_are_asked_once_for_all_sources(serve, answer):
    wire.write((host := serve("asyncssh")).folder / "a", wire.scalars([1]))
    wire.write(host.folder / "b", wire.scalars([2]))
    host.configure("PubkeyAuthentication no")
    shown = answer(PASSWORD, CODE)
    assert api.load(f"{host.url}/a", f"cluster:{host.folder}/b").runs == ["a", "b"]
    assert [(one.text.split()[-1], one.kind) for one in shown] == [
        ("Password:", askpass.PromptKind.SECRET),
        ("<b>Code</b>:", askpass.PromptKind.SECRET),
    ]


@only_asyncssh
@pytest.mark.parametrize(
    ("answers", "message", "tried"),
    [(["wrong", "0"], "Permission denied", [["wrong", "0"]]), ([None], "the login was cancelled", [])],
)
def test_a_failed_login_is_repeated_only_when_asked(host, answer, opened, timing, answers, message, tried):
    timing["ssh_poll"] = (0.1, 0.1)
    host.configure(
        "PubkeyAuthentication no", "PasswordAuthentication no", f"NumberOfPasswordPrompts {3 - len(answers)}"
    )
    answer(*answers, PASSWORD, CODE)
    session = opened(host.url)
    assert message in session.finish().problems[0].message
    for following in (False, True, True, True):
        session.follow(following)
        session.reread_tables()
        session.finish()
        session.advance(0.5)
    assert (len(host.calls), host.answers) == (1, tried)
    session.finish()
    session.refresh()
    follow_until(session, lambda snapshot: snapshot.runs and not snapshot.problems)


def test_an_unknown_host_is_asked_about_and_a_changed_one_refused(host, answer):
    (known := host.home / "known_hosts").unlink()
    shown = answer(None, "yes")
    assert "cancelled" in api.load(host.url).problems[0].message and not known.exists()
    assert api.load(host.url).runs == ["run"] and known.exists()
    assert [one.kind for one in shown] == [askpass.PromptKind.CONSENT] * 2 and "SHA256:" in shown[0].text
    known.write_text("cluster " + (host.home / "key.pub").read_text())
    assert "key has changed" in api.load(host.url).problems[0].message


def test_a_passphrase(host, answer):
    subprocess.run(["ssh-keygen", "-qp", "-N", PASSWORD, "-f", host.home / "key"], check=True, capture_output=True)
    shown = answer(PASSWORD)
    assert api.load(host.url).runs == ["run"] and "passphrase" in shown[0].text


def test_links_and_odd_names(host):
    wire.write(host.home / "elsewhere", wire.scalars([3]))
    wire.write(host.folder / os.fsdecode(b"\xff\n-x"), wire.scalars([4]))
    for name, target in {"far": "../elsewhere", "latest": "run", "loop": ".", "broken": "none"}.items():
        (host.folder / name).symlink_to(target)
    os.mkfifo(host.folder / "events.out.tfevents.pipe")
    far, near = api.load(host.url), api.load(host.folder)
    assert len(far.runs) == 3 and far.scalars().equals(near.scalars()) and not far.problems


@only_sshd
def test_a_jump_host_and_a_path_below_home(host):
    host.configure("ProxyJump jump", f"Port {host.port}", "RemoteCommand false", "RequestTTY force")
    assert api.load("cluster:logs").runs == ["run"] and host.proxy.connections == 1


@pytest.fixture
def control_socket(host):
    """The path where the user's settings put a master's socket. It is short, as a socket's path has a length limit."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "master")
        subprocess.run(["ssh", "-oControlMaster=no", "-O", "exit", "cluster"], capture_output=True)


@pytest.mark.parametrize(("master", "persist"), [("auto", "no"), ("auto", "60"), ("yes", "no")])
def test_our_connection_never_becomes_a_master(host, control_socket, opened, master, persist):
    host.configure(f"ControlMaster {master}", f"ControlPath {control_socket}", f"ControlPersist {persist}")
    assert opened(host.url).finish().runs
    assert not control_socket.exists()


@pytest.mark.parametrize("master", ["auto", "yes"])
def test_the_users_own_master_is_used_and_left_running(host, control_socket, master):
    host.configure(f"ControlMaster {master}", f"ControlPath {control_socket}")
    subprocess.run(["ssh", "-fN", "cluster"], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    (host.home / "key").unlink()
    assert tbdesk("info", host.url, "--strict").returncode == 0 and host.proxy.connections == 1
    subprocess.run(["ssh", "-oControlMaster=no", "-O", "check", "cluster"], check=True, capture_output=True)


@only_asyncssh
def test_the_socket_of_a_master_that_died_is_no_obstacle(host, control_socket):
    host.configure("ControlMaster auto", f"ControlPath {control_socket}")
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(control_socket))
    assert api.load(host.url).runs == ["run"]


@only_asyncssh
def test_ssh_gets_every_option_that_sftp_gives_it(host):
    subprocess.run(["sftp", "-S", host.home / "bin" / "ssh", "cluster"], input=b"", capture_output=True, check=True)
    of_sftp = {f"-o{name}={value}" for name, value in re.findall(r"-o(\w+)[ =](\w+)", host.calls[0])}
    assert of_sftp and of_sftp <= set(ssh.command(Address("ssh", "cluster")))


@only_asyncssh
@pytest.mark.parametrize(
    "location",
    ["ssh://-oProxyCommand=true/a", "-oProxyCommand=true:a", "ssh://-l@cluster/a", "ssh://a$(b)/c", "ssh://a b/c"],
)
def test_a_host_name_is_never_an_option(host, location):
    (problem,) = api.load(location).problems
    assert "is not a valid host name" in problem.message and not host.calls


@only_asyncssh
def test_what_keeps_ssh_from_working_is_named(host, monkeypatch):
    host.configure("Port 9")
    assert "Connection refused" in api.load(host.url).problems[0].message
    (host.home / "bin" / "ssh").write_text("#!/bin/sh\necho Welcome to the cluster\nexec cat >/dev/null")
    assert "start-up script" in api.load(host.url).problems[0].message
    monkeypatch.setenv("PATH", "")
    assert "install OpenSSH" in api.load(host.url).problems[0].message


@only_asyncssh
def test_a_command_asks_before_a_workspace_connects(host, tmp_path):
    (path := tmp_path / "theirs.tbdesk").write_text(f'{{"version": 1, "sources": ["{host.url}"]}}')
    done = tbdesk("info", path, stdin=subprocess.DEVNULL)
    assert done.returncode == 1 and "--connect" in done.stderr and not host.calls
    assert tbdesk("plot", path, "--connect", "-o", tmp_path / "a.png").returncode == 0
