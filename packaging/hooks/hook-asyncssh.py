"""AsyncSSH imports some of its own modules by name."""

from PyInstaller.utils.hooks import collect_submodules

hiddenimports = collect_submodules("asyncssh")
