"""Installs the first release from the git history, as a peer for the time of a launch."""

import subprocess
import sys

COMMIT = "fdc88dc"


def installed_in(folder, repository):
    """Returns the folder, for PYTHONPATH. The release uses the same libraries as the current code."""
    if not (folder / "tbdesk").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = folder / "source.zip"
        subprocess.run(["git", "archive", "--output", archive, COMMIT], cwd=repository, check=True)
        install = "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, archive
        subprocess.run([sys.executable, *install], check=True)
    return folder
