"""The example notebook runs in a real Jupyter kernel."""

import base64
import io
import shutil
import subprocess

import psutil
import pytest
from PIL import Image

from tests.journeys.desktop import desktop
from tests.support.places import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")]


def run_example(folder):
    """Returns the outputs of all cells. The last cell must return while its window is open."""
    reason = "needs Jupyter, which `make test-all` installs"
    nbclient, nbformat = (pytest.importorskip(name, reason=reason) for name in ("nbclient", "nbformat"))
    notebook = nbformat.read(ROOT / "docs" / "sweep.ipynb", as_version=4)
    client = nbclient.NotebookClient(notebook, timeout=300)
    with desktop("1280x720") as screen:
        client.execute(cwd=folder, env=screen.environment | {"IPYTHONDIR": str(folder / "ipython")})
        # The kernel has ended by now, and the window must still be there.
        window = psutil.Process(int(screen.do("getwindowpid", screen.find("example-sweep.*tbdesk$"))))
        window.kill()
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def test_the_example_makes_a_figure_and_tables_and_opens_the_window(tmp_path):
    outputs = run_example(tmp_path)
    assert [output for output in outputs if output.output_type != "execute_result"] == []
    logs, figure, groups, table, importance = (output.data for output in outputs)

    assert logs["text/plain"].startswith("<Logs: runs=120, points=6120, problems=0>")

    picture = Image.open(io.BytesIO(base64.b64decode(figure["image/png"])))
    assert picture.width / picture.height == pytest.approx(6.5 / 3, rel=0.01)
    words = subprocess.check_output(["pdftotext", tmp_path / "returns.pdf", "-"], text=True).split()
    assert [words.count(word) for word in ("Ant", "Walker2d", "PPO", "SAC", "TD3", "Return")] == [1] * 6

    assert "ci_low" in groups["text/html"] and f"{3 * 8 * 51} rows" in groups["text/plain"]
    assert all(name in table["text/html"] for name in ("ppo", "sac", "td3", "Ant", "Walker2d"))
    assert importance["text/plain"].splitlines()[1].split()[1] == "algo"
