import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=150, **_COMMON)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def fresh_settings(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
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
