"""SSH servers on loopback, each behind a proxy, and an `ssh` on the PATH for which every host is that server."""

import getpass
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import asyncssh

from tests.support.network import Loop, Proxy, free_port, wait_for_port
from tests.support.places import ROOT

PASSWORD, CODE = "correct horse", "424242"


class SshHost:
    is_store = False

    def __init__(self, home):
        self.home, self.folder, self.port = home, home / "logs", free_port()
        self.url = f"ssh://cluster{self.folder}"
        self.folder.mkdir(parents=True)
        (home / "bin").mkdir()
        for name in ("host_key", "key"):
            subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", home / name], check=True)
        (home / "known_hosts").write_text("cluster " + (home / "host_key.pub").read_text())
        script = f'#!/bin/sh\necho "$@" >>{home}/calls\nexec {shutil.which("ssh")} -F {home}/config "$@"\n'
        (home / "bin" / "ssh").write_text(script)
        (home / "bin" / "ssh").chmod(0o755)
        self.environment = {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        self.start()
        self.proxy = Proxy(self.port)
        self.configure()

    def configure(self, *lines):
        (self.home / "config").write_text(
            "\n".join(
                [
                    "Host cluster",
                    *lines,
                    "Host *",
                    "HostName 127.0.0.1",
                    f"Port {self.proxy.port}",
                    "HostKeyAlias cluster",
                    f"IdentityFile {self.home}/key",
                    "IdentityAgent none",
                    f"UserKnownHostsFile {self.home}/known_hosts",
                    f"GlobalKnownHostsFile {os.devnull}\n",
                ]
            )
        )

    @property
    def calls(self):
        return (self.home / "calls").read_text().splitlines() if (self.home / "calls").exists() else []

    def publish(self):
        pass

    def close(self):
        self.kill()
        self.proxy.close()


class AsyncSshHost(SshHost):
    """It needs no sshd, and can ask for a password and a code without an account on this machine."""

    def start(self):
        host, self.answers, self._loop = self, [], Loop()
        self.requests = 0

        class Server(asyncssh.SSHServer):
            def kbdint_auth_supported(self):
                return True

            def get_kbdint_challenge(self, *arguments):
                return "", "", "", [("Password: ", False), ("<b>Code</b>: ", False)]

            def validate_kbdint_response(self, username, responses):
                host.answers.append(list(responses))
                return list(responses) == [PASSWORD, CODE]

        class Files(asyncssh.SFTPServer):
            """Counts the requests of a search. A listing is four: open, two reads, and close."""

            def scandir(self, path):
                host.requests += 4
                return super().scandir(path)

            def stat(self, path):
                host.requests += 1
                return super().stat(path)

            def realpath(self, path):
                host.requests += 1
                return super().realpath(path)

        async def listen():
            keys = {"server_host_keys": self.home / "host_key", "authorized_client_keys": str(self.home / "key.pub")}
            return await asyncssh.listen("127.0.0.1", self.port, server_factory=Server, sftp_factory=Files, **keys)

        self._server = self._loop.run(listen())

    def kill(self):
        async def stop():
            self._server.close()

        self.proxy.cut()
        self._loop.run(stop())
        self._loop.close()


class OpenSshHost(SshHost):
    def start(self):
        unpacked = ROOT / "build" / "servers" / "usr"
        sshd = shutil.which("sshd", path=f"{unpacked}/sbin:/usr/sbin:/usr/local/sbin")
        options = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.home / "host_key",
            "AuthorizedKeysFile": self.home / "key.pub",
            "AllowUsers": getpass.getuser(),
            "PidFile": "none",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "Subsystem": f"sftp internal-sftp -d {self.home}",
        }
        options |= {f"Sshd{part.name[5:].title()}Path": part for part in unpacked.glob("lib/openssh/sshd-*")}
        if not os.geteuid():  # Only for root does it shut part of itself in.
            Path("/run/sshd").mkdir(exist_ok=True)
        settings = [f"-o{name}={value}" for name, value in options.items()]
        self._process = subprocess.Popen([sshd, "-D", "-f", os.devnull, "-E", self.home / "sshd.log", *settings])
        wait_for_port(self.port, self._process)

    def kill(self):
        family = [self._process.pid] if self._process.poll() is None else []
        for pid in family:
            with suppress(FileNotFoundError, ProcessLookupError):  # The process has just ended.
                for listing in Path(f"/proc/{pid}/task").glob("*/children"):
                    family += map(int, listing.read_text().split())
        for pid in family:
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                continue
        self._process.wait()
