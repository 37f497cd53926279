import subprocess

from tests.support import wire
from tests.support.commands import tbdesk


def test_a_pdf_is_well_formed_and_has_a_tag_as_it_was_written(tmp_path):
    wire.write(tmp_path / "run", wire.scalars(range(3), "conv3x3->out"))
    assert tbdesk("plot", tmp_path / "run", "-o", tmp_path / "a.pdf").returncode == 0
    done = subprocess.run(["pdftotext", tmp_path / "a.pdf", "-"], capture_output=True, text=True)
    assert "conv3x3->out" in done.stdout and done.stderr == ""
