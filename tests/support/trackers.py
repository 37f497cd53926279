"""The environments that hold the real trackers. `make test-all` and `make bench` create them."""

import os
from pathlib import Path

import pytest

_BUILD = Path(__file__).parents[2] / "build"
TRACKERS_PYTHON = _BUILD / "trackers/bin/python"
OLD_WANDB_PYTHON = _BUILD / "wandb-0.21/bin/python"

needs_trackers = pytest.mark.skipif(
    not (TRACKERS_PYTHON.exists() and OLD_WANDB_PYTHON.exists()), reason="`make test-all` installs the real trackers"
)


def offline_environment(home):
    """The variables for a tracker that must use no network, and write nothing outside `home` and its logs."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "DO_NOT_TRACK": "true",
        "WANDB_MODE": "offline",
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_SILENT": "true",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "GRADIO_ANALYTICS_ENABLED": "False",
        "DVC_NO_ANALYTICS": "1",
    }
