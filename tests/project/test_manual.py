"""The manual's commands and examples run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tbdesk import cli
from tests.support import wire
from tests.support.memory_snapshots import write_failed_training
from tests.support.places import DATA, ROOT
from tests.support.rl_sweep import write_rl_sweep
from tests.support.systems import needs_posix_shell

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CONTRIBUTING.md"]
COPIED_LOGS = {
    "logs/before": "before-after/before",
    "logs/after": "before-after/after",
    "logs/gpt": "graphs/gpt",
    "logs/shapes": "meshes/torch",
}
NOT_RUN_HERE = {
    "^make ": "It runs these tests, or opens a window. A test below checks that the target exists.",
    "^pip install ": "It needs a network. `make test-all` installs into fresh environments.",
    "^sacct ": "It needs a Slurm cluster. tests/data/jobs/sacct holds its real output.",
    "^(debootstrap|chroot) ": "It needs root and a network. packaging/deb_test.py checks the package.",
    " --scheduler ": "It needs a Dask cluster. tests/cluster starts one and runs the command.",
    "^import tensorflow": "It needs TensorFlow. A test below runs it in `make test-all`.",
    "^import torch": "It needs a CUDA GPU.",
}


def blocks(language, pages=PAGES):
    return [text for page in pages for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def runnable(examples):
    return [text for text in examples if not any(re.search(pattern, text) for pattern in NOT_RUN_HERE)]


def shell_lines():
    return "".join(blocks("sh")).replace("\\\n", "").splitlines()


def mentions(start):
    """Returns the commands in blocks and in the text that begin with these words."""
    inline = [text for page in PAGES for text in re.findall("`([^`\n]+)`", page.read_text())]
    return [text for text in (*inline, *shell_lines()) if text.startswith(start)]


def write_the_logs_of_the_examples(folder):
    for seed in (1, 2):
        wire.write(folder / f"runs/a/seed{seed}", wire.scalars(range(9), "train/loss"))
    for copy in ("new-runs", "more/runs"):
        shutil.copytree(folder / "runs", folder / copy)
    for method in ("sgd", "momentum", "heavy"):
        shutil.copytree(folder / "runs/a", folder / "methods" / method)
    for copy, original in COPIED_LOGS.items():
        shutil.copytree(DATA / original, folder / copy)
    write_rl_sweep(folder / "rl", environments=2, seeds=2, points=10)
    write_failed_training(folder / "snapshot.pickle")
    (folder / "paper.tbdesk").write_text(blocks("json", [ROOT / "docs/workspaces.md"])[0])


@needs_posix_shell
def test_every_command_and_example_runs(qapp, tmp_path, monkeypatch, capfd):
    write_the_logs_of_the_examples(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    lines = sorted(dict.fromkeys(runnable(shell_lines())), key=lambda line: not line.startswith("tbdesk demo"))
    programs = runnable(blocks("python", MANUAL))
    assert len(lines) > 30 and len(programs) > 5
    commands = [shlex.split(line, comments=True) for line in lines] + [["python", "-c", text] for text in programs]
    for program, *arguments in commands:
        # A process for each command would take several times as long.
        status = cli.run(arguments) if program == "tbdesk" else subprocess.run([program, *arguments]).returncode
        errors = [line for line in capfd.readouterr().err.splitlines() if not line.startswith("tbdesk: note: ")]
        assert (status, errors) == (0, []), arguments


@pytest.mark.skipif("TBDESK_TENSORFLOW_PYTHON" not in os.environ, reason="needs TensorFlow; run `make test-all`")
def test_tensorflow_reads_the_example_and_writes_a_dump(tmp_path, capsys):
    (example,) = blocks("python", [ROOT / "docs/debugging.md"])
    program = f"{example}tf.math.log(tf.constant([0.0]))\ntf.debugging.experimental.disable_dump_debug_info()"
    subprocess.run([os.environ["TBDESK_TENSORFLOW_PYTHON"], "-c", program], cwd=tmp_path, check=True)
    assert cli.run(["debug", str(tmp_path / "dump")]) == 0
    assert "from Log" in capsys.readouterr().out


def test_no_example_hides_in_a_block_of_another_language():
    languages = {word for page in PAGES for word in re.findall(r"^```(\w+)", page.read_text(), re.MULTILINE)}
    assert languages <= {"sh", "python", "json", "text", "toml"}


def test_the_text_names_only_real_flags_targets_and_extras():
    surface = {tuple(line.split()[:3]) for line in (ROOT / "tests/project/surface.txt").read_text().splitlines()}
    for text in mentions("tbdesk "):
        command = text.split()[1]
        for flag in re.findall(r"(?<!\S)--[\w-]+", text):
            assert ("tbdesk", command, flag) in surface or ("tbdesk", flag) in surface, text
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {text.split()[1] for text in mentions("make ")} <= set(targets)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(re.findall(r"\.\[(\w+)]", " ".join(mentions("pip install ")))) <= set(extras)


def test_the_index_has_every_page_and_every_picture_is_shown():
    index = (ROOT / "docs/README.md").read_text()
    assert [page.name for page in MANUAL if page.name != "README.md" and f"({page.name})" not in index] == []
    shown = {name for page in PAGES for name in re.findall(r"images/([\w-]+\.png)\)", page.read_text())}
    assert {picture.name for picture in ROOT.glob("docs/images/*")} == shown


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (target := page.parent / file if file else page).exists(), (page.name, file)
            titles = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if heading else [""]
            assert heading in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in titles], (page, heading)
