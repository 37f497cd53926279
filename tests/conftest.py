import gc
import inspect
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tbdesk import kernel
from tbdesk.loading.timing import Timing
from tbdesk.storage import volumes
from tbdesk.storage.remote.interface import ConnectionTiming
from tests.support.commands import tbdesk as run_command
from tests.support.stores import NO_CLOUD
from tests.support.volumes import InterceptedDisk

os.environ["QT_QPA_PLATFORM"] = "offscreen"
# As in the commands. Idle OpenBLAS threads spin, and take time from the tests that run beside them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# No test may find the tester's credentials, or ask a cloud's metadata address for some.
for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "FSSPEC_"))]:
    del os.environ[name]
os.environ |= NO_CLOUD
# A shell makes its background jobs ignore Ctrl+C, and the tests that send it would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["tests.support.systems", "tests.support.window"]

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=150, **_COMMON)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules and tests live to the end, so the garbage collector need not walk them, now or later."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(10_000)
        gc.enable()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def fresh_settings(homes, monkeypatch):
    home = Path(tempfile.mkdtemp(dir=homes))  # pytest's own `mktemp` lists all earlier folders at each call.
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "config"))  # The same, for Windows.
    return home


@pytest.fixture(params=["native", "python"])
def engine(request):
    from tbdesk import kernel

    return kernel.named(request.param)


@pytest.fixture(scope="session")
def spiky(tmp_path_factory):
    """One long, noisy curve with a one-step spike."""
    from tests.support.logs import write_spiky

    return write_spiky(tmp_path_factory.mktemp("logs") / "spiky").parent


@pytest.fixture(scope="session")
def sweep(tmp_path_factory):
    from tests.support.sweeps import write_sweep

    return write_sweep(tmp_path_factory.mktemp("logs") / "sweep")


@pytest.fixture
def serve(tmp_path_factory, monkeypatch):
    """Starts a server of the given kind, and points this process and its children to it."""

    def start(kind):
        if sys.platform == "win32" and "ssh" in kind:
            pytest.skip("it needs OpenSSH and a POSIX shell; tests/windows has a stand-in")
        from tests.support.ssh_hosts import AsyncSshHost, OpenSshHost
        from tests.support.stores import MockStore, RealStore

        home, (program, _, scheme) = tmp_path_factory.mktemp("far"), kind.partition(" ")
        make = {"asyncssh": AsyncSshHost, "sshd": OpenSshHost, "mock": MockStore, "real": RealStore}[program]
        servers.append(server := make(home, scheme) if scheme else make(home))
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        # Every server has the same address, which an earlier test's `Logs` may still hold, with its back-off.
        volumes.try_again(server.url)
        return server

    servers = []
    with volumes.using_timing(ConnectionTiming(first_delay=0.05)):
        yield start
    from tests.support.reading import REMOTE_SESSIONS

    while REMOTE_SESSIONS:
        REMOTE_SESSIONS.pop().shut_down()
    for server in servers:
        server.close()


@pytest.fixture
def intercept(tmp_path):
    """Call it with a function that is to run before each call on the disk below `tmp_path`."""
    with ExitStack() as mounts:
        yield lambda before: mounts.enter_context(volumes.mount(tmp_path, InterceptedDisk(before)))


@pytest.fixture
def timing():
    """Tests may put fields of Timing in it before they open anything."""
    return {}


@pytest.fixture
def opened(timing):
    """Opens paths in a session that follows them, and is shut down after the test."""
    from tests.support.reading import new_session

    def open_paths(*paths):
        sessions.append(session := new_session(following=True, timing=Timing(**timing)))
        session.open(map(str, paths))
        return session

    sessions = []
    yield open_paths
    for session in sessions:
        session.shut_down()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that open the window, or start a server or a child process, so that `make check` omits them."""
    for item in items:
        function = inspect.unwrap(item.function)
        uses = [function.__globals__.get(name) for name in function.__code__.co_names]
        starts_a_process = any(used is subprocess or used is run_command for used in uses)
        if starts_a_process or not {"qapp", "serve", "runner", "desktop"}.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.integration)


@pytest.fixture
def default_kernel(engine, monkeypatch):
    """Makes each kernel in turn the default, through the environment variable that users have."""
    monkeypatch.setenv("TBDESK_READER", engine.NAME)
    kernel.default.cache_clear()
    assert kernel.default() is engine
    yield
    kernel.default.cache_clear()
