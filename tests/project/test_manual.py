"""The manual's commands and examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import wire
from tests.support.places import ROOT
from tests.support.rl_sweep import write_rl_sweep, write_run
from tests.support.systems import needs_posix_shell

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CONTRIBUTING.md"]


def blocks(language, pages=PAGES):
    return [text for page in pages for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


@needs_posix_shell
def test_every_command_and_example_runs(tmp_path):
    for seed in (1, 2):
        wire.write(tmp_path / f"runs/a/seed{seed}", wire.scalars(range(9), "train/loss"))
    for copy in ("new-runs", "more/runs"):
        shutil.copytree(tmp_path / "runs", tmp_path / copy)
    shutil.copytree(ROOT / "tests/data/ranks/straggler", tmp_path / "logs/profile")
    shutil.copytree(ROOT / "tests/data/layers", tmp_path / "logs/transformer")
    shutil.copytree(ROOT / "tests/data/embeddings/guide", tmp_path / "logs/words")
    write_rl_sweep(tmp_path / "rl", environments=2, seeds=2, points=10)
    shutil.copytree(ROOT / "tests/data/graphs/gpt", tmp_path / "logs/gpt")
    for method in ("sgd", "momentum", "heavy"):
        shutil.copytree(tmp_path / "runs/a", tmp_path / "methods" / method)
    for trial in range(24):
        write_run(tmp_path / f"search/{trial}", {"val/acc": [(0, trial / 24)]}, lr=trial / 100)
    workspace = blocks("json", [ROOT / "docs/workspaces.md"])[0]
    (tmp_path / "paper.tbdesk").write_text(workspace.replace("lr < 1e-3", ""))
    script = "".join(blocks("sh")).replace("\\\n", "")
    lines = [line for line in script.splitlines() if line.startswith(("tbdesk ", "python "))]
    programs = [[sys.executable, "-c", text] for text in blocks("python", MANUAL) if "tbdesk" in text]
    assert len(lines) >= 7 and len(programs) >= 2
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in (*(["sh", "-c", line] for line in lines), *programs):
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), command


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (target := page.parent / file if file else page).exists(), (page.name, file)
            titles = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if heading else [""]
            assert heading in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in titles], (page, heading)
