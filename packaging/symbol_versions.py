"""Finds the newest versions of glibc and of the C++ runtime that a Linux app needs from the system."""

import re
import subprocess

RHEL_8 = {"GLIBC": (2, 28), "GLIBCXX": (3, 4, 25), "CXXABI": (1, 3, 11), "GCC": (7, 0, 0), "ZLIB": (1, 2, 9)}
"""The newest symbol versions in RHEL 8's glibc, libstdc++, libgcc and zlib."""


def binaries_in(folder):
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


def needed_by(path):
    """Returns pairs such as ("GLIBC", (2, 17))."""
    listing = subprocess.check_output(["objdump", "-p", path], text=True)
    references = re.findall(rf"^ +0x\w+ 0x\w+ \d+ ({'|'.join(RHEL_8)})_([\d.]+)$", listing, re.MULTILINE)
    return [(name, tuple(map(int, version.split(".")))) for name, version in references]


def newest_glibc(folder):
    return max(version for path in binaries_in(folder) for name, version in needed_by(path) if name == "GLIBC")


def too_new_for_rhel_8(folder):
    """Returns a sentence for each symbol version that RHEL 8 lacks."""
    return [
        f"{path.relative_to(folder)} needs {name}_{dotted(version)}."
        for path in binaries_in(folder)
        for name, version in needed_by(path)
        if version > RHEL_8[name]
    ]


def dotted(version):
    return ".".join(map(str, version))
