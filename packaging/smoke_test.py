"""Runs a copy of the built app with an empty environment and no Python on the path. Covers every panel."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.journeys.desktop import desktop, eventually
from tests.support import wire
from tests.support.media import image, png
from tests.support.places import DATA, ROOT
from tests.support.rl_sweep import write_rl_sweep
from tests.support.ssh_hosts import CODE, PASSWORD, AsyncSshHost
from tests.support.stores import NO_CLOUD, MockStore
from tests.support.windows_installer import INSTALLER, installed_in

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Xvfb")
only_in_the_linux_app = pytest.mark.skipif(sys.platform != "linux", reason="only the Linux app has this extra")
KINDS = {
    "torch_all": (
        "scalars",
        "results",
        "histograms",
        "emb",
        "Graph_torch_all",
        "images",
        "notes",
        "tone_torch_all",
        "pr",
        "raw_tensor_torch_all",
        "tetra_torch_all",
    ),
    "meshes/torch": ("meshes",),
    "graphs/gpt": ("Graph_gpt",),
    "printed/crashed": ("scalars",),
    "layers": ("scalars", "grad_norm_in_layers"),
    "hparams_sweep": ("scalars", "hyperparameters", "results"),
    "minddata/even": ("device-queue", "cpu", "pipeline"),
    "jobs/unfinished": ("jobs", "throughput"),
    "jobs/sacct/parsable2.txt": ("jobs",),
    "jobs/memory": ("vgg16_25_output_txt_bz2",),
    "memory_snapshot": ("memory",),
    "jobs/gpu": ("cpu",),
    "tfdbg/full_tensor": ("Timeline", "Dump_full_tensor"),
    "traces/torch-compute-bound": ("trace",),
    "ranks/straggler": ("ranks",),
    "before-after": ("comparison",),
}
"""For each source, the file name that each panel proposes for a picture: the panel's name, or its only chart's."""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    if INSTALLER:
        with installed_in(tmp_path_factory.mktemp("a plâce") / "tbdesk") as folder:
            yield folder / "tbdesk.exe"
        return
    name = "tbdesk.app" if sys.platform == "darwin" else "tbdesk"
    folder = shutil.copytree(ROOT / "dist" / name, tmp_path_factory.mktemp("a plâce") / name, symlinks=True)
    yield folder / {"darwin": "Contents/MacOS/tbdesk", "win32": "tbdesk.exe"}.get(sys.platform, "tbdesk")


@pytest.fixture
def bare_environment(tmp_path):
    """Only a temporary home, which protects the tester's settings, and the variables that Windows needs."""
    windows = {
        name: os.environ[name]
        for name in ("SYSTEMROOT", "TEMP", "USERPROFILE")
        if name in os.environ and sys.platform == "win32"
    }
    homes = dict.fromkeys(("HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(tmp_path))
    return {"PATH": str(tmp_path / "nothing"), **homes, **windows}


@pytest.fixture
def command(app, bare_environment, tmp_path):
    def run(*arguments, **variables):
        program = app.with_name("tbdesk-console.exe") if sys.platform == "win32" else app
        done = subprocess.run(
            [program, *map(str, arguments)],
            env=bare_environment | variables,
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        errors = [line for line in done.stderr.splitlines() if not line.startswith("tbdesk: note: ")]
        assert (done.returncode, errors) == (0, [])
        return done.stdout

    return run


def coloured(image):
    pixels = np.asarray(image.convert("RGB"), int)
    return int((pixels.max(axis=2) - pixels.min(axis=2) > 60).sum())


def test_every_command(command, tmp_path):
    assert "native reader" in command("--version")
    command("demo", "--out", "demo")
    found = json.loads(command("info", "demo", "--json"))
    assert [len(found[kind]) for kind in ("runs", "profiles", "jobs", "iterations", "debug")] == [31, 1, 4, 30, 1]
    assert command("export", "demo", "--tags", "loss", "-o", "-").count("\n") > 5000
    assert "\nadamw,train/loss," in command("export", "demo", "--group-seeds", "-o", "-")
    formula = "--formula", "ppl = ema(exp(eval/loss), 0.5)", "--where", "min(ppl) < 2"
    assert "\nadamw/seed0,ppl," in command("export", "demo", *formula, "-o", "-")
    assert "bottleneck:" in command("profile", "demo", "--no_plot", "--save", "profile.png")
    assert "fifo (baseline)" in command("jobs", "demo")
    assert "GPU-hours" in command("jobs", DATA / "jobs/sacct/parsable2.txt", "--usage-by", "partition", "--per", "day")
    assert "scores = ops.exp(logits)" in command("debug", "demo")
    command("report", "demo", "-o", "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    for expected in ("class Chart", "@media print", "Hyperparameters", "is the straggler", "scores = ops.exp(logits)"):
        assert expected in report
    traces = [path for path in (DATA / "traces").iterdir() if path.is_dir() and path.name != "cases"]
    assert command("trace", *traces).count("is the bottleneck") == 6
    before, after = DATA / "before-after/before", DATA / "before-after/after"
    assert "changed most is softmax" in command("trace", after, "--against", before)
    assert "Rank 1 is the straggler" in command("trace", DATA / "ranks/gloo", "--ranks")
    assert command("watch", "demo/adamw", "--once", "--json", "--alert", "ema(train/loss, 0.9) > 1e9") == ""
    events = next((tmp_path / "demo/sgd/seed0").iterdir())
    assert "all done" in command("bench", "-reader", "python", "-parseproto", events)
    for panel in (
        "scalars",
        "hyperparameters",
        "histograms",
        "images",
        "device-queue",
        "cpu",
        "pipeline",
        "jobs",
        "throughput",
        "debugger",
        "embeddings",
        "layers",
    ):
        command("plot", "demo", "--panel", panel, "--dpi", 60, "-o", f"{panel}.png")
        assert coloured(Image.open(tmp_path / f"{panel}.png")) > 300
    checkpoints = json.loads(command("info", DATA / "embeddings", "--json"))["embeddings"]
    assert checkpoints["guide/embedding"] == {"points": 12, "dimensions": 5}
    runs = json.loads(command("info", DATA / "frameworks", "--join", "version_", "--json"))["runs"]  # PyYAML
    assert runs["lightning/csv/lightning_logs"]["hparams"]["lr"] == 0.05
    assert runs["trainer-default"]["hparams"]["seed"] == 42
    (tmp_path / "excel.csv").write_text("step,Größe\n1,0.5\n2,0.4\n", "cp1252")  # charset-normalizer
    assert "Größe" in json.loads(command("info", "excel.csv", "--json"))["runs"]["."]["tags"]
    assert "train/loss" in command("export", "demo", "--tags", "(loss|acc).*", "-o", "-")  # regex
    assert json.loads(command("info", DATA / "printed/crashed", "--json"))["failures"]
    workspace = DATA / "settings/workspace-version-1.tbdesk"  # msgspec
    command("plot", workspace, "--exclude", "case1.output", "-o", "workspace.png")
    assert coloured(Image.open(tmp_path / "workspace.png")) > 300
    for kind in ("JPEG", "GIF"):  # Qt's plugins
        wire.write(tmp_path / kind, image(0, png(kind=kind)))
        command("plot", kind, "--dpi", 60, "-o", "decoded.png")
        assert coloured(Image.open(tmp_path / "decoded.png")) > 10_000
    command("export", "demo", "--images", "images")
    assert len(list(tmp_path.glob("images/*/*/*.png"))) > 100
    for suffix, start in (("svg", b"<?xml"), ("pdf", b"%PDF")):
        command("plot", DATA / "jobs/memory", "-o", f"memory.{suffix}")
        assert (tmp_path / f"memory.{suffix}").read_bytes().startswith(start)


def test_meshes(command, tmp_path):
    command("plot", DATA / "meshes", "--panel", "meshes", "--dpi", 60, "-o", "meshes.png")
    assert coloured(Image.open(tmp_path / "meshes.png")) > 3000
    command("export", DATA / "meshes", "--meshes", "out")
    assert len(list(tmp_path.glob("out/*/*/*.ply"))) == 11


def test_results(command, tmp_path):
    write_rl_sweep(tmp_path / "sweep", environments=2, points=10)
    flags = "sweep", "--result", "max(episode/return)"
    table = command("table", *flags, "--group-by-hparam", "algo", "--facet-by", "env", "--format", "latex")
    assert table.count(r"\textbf") == 2
    command("plot", *flags, "--panel", "importance", "--title", r"$\alpha_t$", "--dpi", 60, "-o", "importance.png")
    assert coloured(Image.open(tmp_path / "importance.png")) > 300


def test_the_stores_of_trackers(command):
    for sample in ("trackio-0.47", "trackio-wal", "trackio-inbox", "dvclive"):  # sqlite3
        runs = json.loads(command("info", DATA / "trackers" / sample, "--json"))["runs"]
        assert runs and all("train/loss" in run["tags"] for run in runs.values())
    trial = DATA / "trackers/mlflow-files-3/mlruns/215967368816108142/a43209cb316d473185494ce28bf69125"
    assert json.loads(command("info", trial, "--json"))["runs"]["trial-1"]["hparams"] == {"lr": 0.01}


def test_a_wandb_log(command, tmp_path):
    (run,) = (DATA / "trackers/wandb-0.32/wandb").glob("*0x1")
    assert json.loads(command("info", run, "--json"))["runs"]["baseline"]["tracker"]["state"] == "finished"
    for panel in ("scalars", "histograms", "images", "utilization"):
        command("plot", run, "--panel", panel, "--dpi", 60, "-o", f"{panel}.png")
        assert coloured(Image.open(tmp_path / f"{panel}.png")) > 300


def test_every_compression(command, tmp_path):
    for compressed in sorted((DATA / "compressed").iterdir()):
        assert json.loads(command("jobs", compressed, "--json"))["count"] == 16


def test_an_archive_in_s3(command, tmp_path):
    with closing(MockStore(tmp_path, "s3")) as store:
        shutil.make_archive(store.folder / "sent", "gztar", DATA / "keras_fit")
        assert " 0 problems" in command("info", f"{store.url}/sent.tar.gz", **store.environment)


@only_in_the_linux_app
def test_a_folder_in_gcs(command, tmp_path):
    with closing(MockStore(tmp_path, "gs")) as store:
        shutil.copytree(DATA / "keras_fit", store.folder / "run")
        assert command("export", f"{store.url}/run", "-o", "-", **store.environment) == command(
            "export", DATA / "keras_fit", "-o", "-"
        )


@only_in_the_linux_app
def test_parquet_is_written_and_read(command):
    command("export", DATA / "keras_fit", "-o", "scalars.parquet")
    written, read = (json.loads(command("info", path, "--json")) for path in (DATA / "keras_fit", "scalars.parquet"))
    assert read["runs"]["train"]["tags"]["epoch_loss"] == written["runs"]["train"]["tags"]["epoch_loss"]


@pytest.mark.skipif(sys.platform == "linux", reason="the Linux app has GCS")
def test_the_app_says_how_to_get_gcs(app, bare_environment):
    message = subprocess.run(
        [app, "info", "gs://bucket/logs"], env=bare_environment | NO_CLOUD, capture_output=True, text=True
    ).stderr
    assert "the packaged app leaves out" in message and 'pip install ".[gcs]"' in message


@on_linux
def test_ssh_asks_in_a_dialog(app, bare_environment, tmp_path):
    with closing(AsyncSshHost(tmp_path / "far")) as host, desktop() as screen:
        shutil.copytree(DATA / "keras_fit", host.folder / "run")
        host.configure("PubkeyAuthentication no")
        process = screen.launch(
            app, host.url, env=bare_environment | {"DISPLAY": screen.display, "PATH": str(host.home / "bin")}
        )
        for answer in (PASSWORD, CODE):
            dialog = screen.find("^Connecting to cluster$")
            screen.do("windowactivate", "--sync", dialog)
            screen.do("type", answer)
            screen.do("key", "Return")
            eventually(
                lambda dialog=dialog: str(dialog) not in screen.do("search", "--onlyvisible", "--name", "^Connecting")
            )
        eventually(lambda: coloured(screen.screen()) > 5000 and list(tmp_path.glob(".cache/tbdesk/logs/*/*")))
        process.kill()


def test_the_window_stays_open(app, bare_environment):
    platform = {"QT_QPA_PLATFORM": "offscreen"} if sys.platform == "linux" else {}
    with subprocess.Popen(
        [app, DATA / "tfdbg", DATA / "jobs", DATA / "keras_fit"],
        env=bare_environment | platform,
        stderr=subprocess.PIPE,
    ) as process:
        time.sleep(5)
        is_running = process.poll() is None
        process.kill()
        assert is_running and b"error" not in process.stderr.read().lower()


def test_the_app_says_which_extras_it_lacks(app, bare_environment, tmp_path):
    program = app.with_name("tbdesk-console.exe") if sys.platform == "win32" else app
    (tmp_path / "in.parquet").write_bytes(b"PAR1\x15")
    for arguments in (
        *([] if sys.platform == "linux" else [["info", "in.parquet"]]),
        ["plot", DATA / "embeddings/guide", "--projection", "tsne", "-o", "tsne.png"],
        ["export", DATA / "resume", "-o", "out.csv", "--scheduler", "127.0.0.1:9"],
    ):
        done = subprocess.run([program, *arguments], cwd=tmp_path, env=bare_environment, capture_output=True, text=True)
        assert done.returncode == 1 and "is not part of the packaged app" in done.stderr


def test_the_app_has_its_licences_and_no_excluded_libraries(app):
    names = {path.name for path in app.parents[2 if sys.platform == "darwin" else 0].rglob("*")}
    assert {"LGPL-3.0.txt", "GPL-3.0.txt", "Python.txt"} <= names
    assert not [name for name in names if name.startswith("libreadline") or "QtNetwork" in name.replace("6", "")]


@on_linux
def test_each_kind_is_dropped_seen_and_saved(app, bare_environment, tmp_path):
    def save_with_dialog(keys, title, folder):
        """Only the folder is typed, so the file's name shows which panel was in front."""
        folder.mkdir()
        screen.do("key", keys)
        screen.do("windowactivate", "--sync", screen.find(title))
        screen.do("key", "Home")
        screen.do("type", f"{folder}/")
        screen.do("key", "Return")
        path = eventually(lambda: next(folder.glob("[!.]*"), None))
        screen.do("windowactivate", "--sync", screen.window)
        return path

    def panel_area():
        return screen.screen().crop((left + 320, top + 130, right, bottom - 40))

    with desktop() as screen:
        process = screen.launch(
            app, env=bare_environment | {"DISPLAY": screen.display}, stderr=subprocess.PIPE, cwd=tmp_path
        )
        screen.window = screen.find("^tbdesk$")
        left, top, right, bottom = screen.window_box()
        for number, (source, names) in enumerate(KINDS.items()):
            screen.drop(DATA / source)
            screen.find(f"^{Path(source).name} .* tbdesk$")
            screen.do("windowactivate", "--sync", screen.window)
            screen.point(left + 100, bottom - 60)
            for name in names:
                time.sleep(0.7)
                if name == "results":  # It saves a table, not a picture.
                    path = save_with_dialog("ctrl+s", "^Save Results Table$", tmp_path / f"{number}-{name}")
                    assert path.name == "results.tex" and r"\toprule" in path.read_text()
                    screen.do("key", "ctrl+Tab")
                    continue
                has_colour = not name.startswith(("notes", "raw", "Graph", "emb"))  # These have little or no colour.
                if has_colour:
                    eventually(lambda: coloured(panel_area()) >= 1000)
                path = save_with_dialog("ctrl+alt+s", "^Save .*Charts?$", tmp_path / f"{number}-{name}")
                assert path.name == f"{name}.png"
                if has_colour:
                    assert coloured(Image.open(path)) >= 5000
                assert np.asarray(Image.open(path)).std() > 5
                coloured_before = coloured(panel_area())
                screen.do("key", "ctrl+Tab")
            if source.startswith("printed"):  # The Log panel is in front now. It has no picture to save.
                eventually(lambda before=coloured_before: coloured(panel_area()) != before)
                assert np.asarray(panel_area()).std() > 5
            if source == "hparams_sweep":  # The Alerts panel is in front now, and leads to the chart of a NaN.
                eventually(lambda: coloured(panel_area()) < 1500)  # The line that shows the focus has colour.
                screen.do("key", "Down", "Return")
                eventually(lambda: coloured(panel_area()) >= 1500)
            if source.startswith("tfdbg"):  # pandas
                assert "Log" in save_with_dialog("ctrl+e", "^Export Data$", tmp_path / "data").read_text()
            screen.do("key", "ctrl+w")
            screen.find("^tbdesk$")
        screen.do("key", "alt+h", "a")
        screen.do("windowactivate", "--sync", screen.find("^About tbdesk$"))
        time.sleep(1)
        screen.do("key", "Escape")
        screen.do("windowactivate", "--sync", screen.window)
        screen.do("key", "ctrl+q")
        assert process.wait(30) == 0 and "error" not in process.stderr.read().lower()
    assert len(json.loads((tmp_path / ".config/tbdesk/settings.json").read_text())["recent"]) == 8  # The maximum.
    assert len(list(tmp_path.glob(".config/tbdesk/workspaces/*.tbdesk"))) == len(KINDS) + 1
    assert not list(tmp_path.rglob("errors.log"))
