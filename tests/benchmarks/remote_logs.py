"""200 runs on real servers, behind a proxy that adds 50 ms to each round trip."""

import os
import shutil
import subprocess
import sys
import time
from functools import partial
from typing import NamedTuple

from tests.support.polling import ClockedPoller, make_old
from tests.support.ssh_hosts import OpenSshHost
from tests.support.stores import RealStore

RUNS = 200
_IDLE_POLLS = 60
# SFTP's requests are encrypted on the wire, so a relay between tbdesk and ssh counts them.
_COUNTING_SSH = """#!{python}
import os, subprocess, sys
ssh = subprocess.Popen([{ssh!r}, *sys.argv[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
subprocess.Popen(["cat"], stdin=ssh.stdout)  # ssh would make the socket of scp non-blocking.
tally = os.open({tally!r}, os.O_WRONLY | os.O_APPEND)
while size := sys.stdin.buffer.read(4):
    os.write(tally, b".")
    ssh.stdin.write(size + sys.stdin.buffer.read(int.from_bytes(size)))
"""


class Cost(NamedTuple):
    seconds: float
    requests: int
    received: int

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.requests:,} requests, {self.received / 1e6:.3f} MB"


def measurements(sweep, home, program):
    for kind, make in (("ssh", OpenSshHost), ("s3", partial(RealStore, scheme="s3"))):
        shutil.rmtree(home, ignore_errors=True)
        server = make(home)
        environment = dict(os.environ)
        try:
            for run in sorted(path.parent for path in sweep.rglob("events*"))[:RUNS]:
                shutil.copytree(run, server.folder / run.name)
            make_old(server.folder, 24 * 3600)
            server.publish()
            os.environ.update(server.environment, XDG_CACHE_HOME=str(home / "cache"))
            server.proxy.round_trip = 0.05
            yield kind, _figures(server, home, program)
        finally:
            server.close()
            os.environ.clear()
            os.environ.update(environment)
    shutil.rmtree(home)


def _figures(server, home, program):
    import tbdesk

    def cost(action):
        server.proxy.reset()
        tally.write_text("")
        start = time.perf_counter()
        action()
        return Cost(
            time.perf_counter() - start, len(server.proxy.requests) + tally.stat().st_size, server.proxy.received
        )

    def info():
        assert f"{RUNS * 10_000:,} scalar points, 0 problems" in subprocess.getoutput(f"{program} info {server.url}")

    def idle():
        """Returns the mean of an hour's refreshes, a minute apart. That is the longest gap, so each has most to do."""
        with ClockedPoller(server.url) as poller:
            poller.poll()
            total = cost(lambda: [poller.poll(after=60) for _ in range(_IDLE_POLLS)])
        return Cost(total.seconds / _IDLE_POLLS, round(total.requests / _IDLE_POLLS), total.received // _IDLE_POLLS)

    tally = home / "tally"
    if server.is_store:
        remote = f":s3,provider=Other,env_auth,endpoint='http://127.0.0.1:{server.proxy.port}':bucket/logs"
        peer = ["rclone", "copy", "--config", "", remote, home / "copy"]
        os.environ.pop("AWS_CA_BUNDLE", None)
    else:
        counting = home / "bin" / "ssh"
        plain = str(counting.rename(home / "bin" / "plain-ssh"))
        counting.write_text(_COUNTING_SSH.format(python=sys.executable, ssh=plain, tally=str(tally)))
        counting.chmod(0o755)
        peer = ["scp", "-S", counting, "-qr", f"cluster:{server.folder}", home / "copy"]
    figures = {"first": cost(info), "second": cost(info), "idle": idle()}
    figures |= {
        "refresh": cost(tbdesk.load(server.url).reload),
        "peer": cost(partial(subprocess.run, peer, check=True)),
        "peer_name": "rclone copy" if server.is_store else "scp",
    }
    assert len(list((home / "copy").rglob("events*"))) == RUNS
    return figures
