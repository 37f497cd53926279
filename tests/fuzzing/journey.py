"""What a user does with a log: the commands, the Python API, and the window. Runs in the child."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

import tbdesk
from tbdesk import cli
from tbdesk.app.window import MainWindow
from tbdesk.features.scalars.figures import X_AXES
from tests.support import touring

_COMMANDS = {"jobs": "jobs", "throughput": "jobs", "memory": "jobs", "gpu": "jobs", "debugger": "debug"}
_COMMANDS |= {"trace": "trace", "profile": "profile"}
_OPTIONS = {
    "scalars": ["--abandoned", *(f"--x {axis}" for axis in X_AXES)],
    "histograms": ["--histograms heat-map", "--histograms bands"] * 2,
    "jobs": [
        "--colour-by user",
        "--sort jct",
        "--x date",
        "--usage-by job",
        "--usage-by state --per day --gpu-capacity 8",
    ],
    "embeddings": ["--dimensions 3", "--neighbours-of 0", "--find-points a", "--step 1"],
    "meshes": ["--edges", "--up z", "--sample 2", "--step 1"],
    "throughput": ["--cumulative"],
    "cpu": ["--stacked", "--per-worker", "--all-ranks"],
    "device-queue": ["--smoothing 0.9", "--all-ranks"],
    "ranks": ["--heat-map wait", "--heat-map idle"],
    "debugger": ["--x relative"],
    "graphs": ["--all-nodes"],
}
_FRAMES = {
    "scalars": "scalars",
    "hyperparameters": "hparams",
    "histograms": "histograms",
    "images": "images",
    "text": "text",
    "meshes": "meshes",
    "embeddings": "embeddings",
    "profile": "batches queues cpu pipeline_ops",
    "jobs": "jobs",
    "throughput": "iterations",
    "memory": "memory memory_at_peak",
    "gpu": "gpus",
    "debugger": "executions traces",
    "trace": "spans",
    "ranks": "ranks",
}


def _command(*arguments):
    """Runs a command, and returns its standard output."""
    out, err = io.TextIOWrapper(io.BytesIO(), errors="backslashreplace"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = cli.run(list(map(str, arguments)))
    _assert_no_internal_error(err.getvalue())
    assert status == 0 or err.getvalue(), f"`{arguments[0]}` failed and did not say why"
    out.seek(0)
    return out.read()


def _assert_no_internal_error(output):
    for line in output.splitlines():
        assert not any(sign in line for sign in ("error in tbdesk", "unexpected error", "not enough memory")), line


def _reject_constant(constant):
    raise AssertionError(f"--json printed {constant}, which is not valid JSON")


def confirm_valid(path, uses, out):
    """The undamaged files must plot without problems, or damaging them would test nothing."""
    for panel in _panels(uses):
        assert cli.run(["plot", str(path), "--strict", "--panel", panel, "-o", str(out / "p.svg")]) == 0, panel


def _panels(uses):
    return [use for use in uses if use not in ("profile", "window")]


def without_window(rng, path, uses, out):
    for command in sorted({"info", *(_COMMANDS[use] for use in uses if use in _COMMANDS)}):
        if command != "profile" or path.is_dir():
            if rng.random() < 0.5:
                if printed := _command(command, path, "--json"):
                    json.loads(printed, parse_constant=_reject_constant)
            elif command == "profile":
                _command(command, path, "--no_plot")
            else:
                _command(command, path)
    if "ranks" in uses and (printed := _command("trace", path, "--ranks", "--json")):
        json.loads(printed, parse_constant=_reject_constant)
    if "trace" in uses and (printed := _command("trace", path, "--against", path, "--json")):
        json.loads(printed, parse_constant=_reject_constant)
    if "jobs" in uses:
        flags = rng.choice(["", "--per day", "--per month --since 2024-01-03", "--per week --gpu-capacity 8"]).split()
        if printed := _command("jobs", path, "--usage-by", rng.choice(["job", "state", "submit"]), *flags, "--json"):
            json.loads(printed, parse_constant=_reject_constant)
    if "scalars" in uses:
        flags = rng.choice([[], ["--wide"], ["--all-points"], ["--group-by", "()"]])
        _command("export", path, *flags, "-o", out / rng.choice(["t.csv", "t.json"]))
    if panels := _panels(uses):
        panel = rng.choice(panels)
        flags = " ".join(rng.sample(["", "", "--log-x", "--log-y", "--clip-outliers", *_OPTIONS.get(panel, [])], 2))
        _command(
            "plot", path, "--panel", panel, *flags.split(), "--dpi", 72, "-o", out / rng.choice(["p.png", "p.svg"])
        )
    logs = tbdesk.load(path)
    for frame in [frame for use in uses for frame in _FRAMES.get(use, "").split()]:
        getattr(logs, frame)()
    _assert_no_internal_error("\n".join(map(str, logs.problems)))


def in_window(rng, path, out):
    window = MainWindow()
    window.resize(1200, 800)
    try:
        window.show()
        touring.load(window, path)
        for name, panel in touring.each_panel(window):
            touring.point_at(window, panel)
            for action, suffixes in touring.ways_to_save(panel):
                if ".csv" in suffixes:  # `plot` has already covered the pictures.
                    touring.save(window, action, out / (name + rng.choice(suffixes)))
        if window.workspaces.sources:
            touring.save(window, window.workspaces.save_as, out / "w.tbdesk")
        _assert_no_internal_error("\n".join([*touring.messages(window), *map(str, window.workbench.snapshot.problems)]))
    finally:
        touring.close(window)
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
