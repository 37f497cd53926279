"""The kernel under emulation and under sanitizers."""

import random
import shutil
import struct
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support import wire
from tests.support.places import ROOT

pytestmark = pytest.mark.slow
KERNEL = ROOT / "tbdesk" / "kernel"


@pytest.mark.parametrize(
    ("compiler", "emulator", "method"),
    [
        ("aarch64-linux-gnu-gcc", ["qemu-aarch64"], "ARMv8"),
        ("x86_64-linux-gnu-gcc", ["qemu-x86_64", "-cpu", "core2duo"], "portable"),
        ("x86_64-linux-gnu-gcc", ["qemu-x86_64", "-cpu", "Nehalem"], "SSE4.2"),
    ],
)
def test_each_processor_gets_the_right_checksum(tmp_path, compiler, emulator, method):
    sources = [Path(__file__).with_name("checksum_probe.c"), KERNEL / "crc32c.c"]
    subprocess.run(
        [compiler, "-O2", "-static", "-Wall", "-Werror", "-I", KERNEL, *sources, "-o", tmp_path / "probe"], check=True
    )
    data = random.Random(0).randbytes(3200)  # Long enough for the loop with three lanes.
    chosen, *lines = subprocess.check_output([*emulator, tmp_path / "probe"], input=data).decode().splitlines()
    assert chosen == method
    assert lines == [f"{wire.crc32c(data[:size])} {wire.crc32c(data[:size])}" for size in range(3201)]


def test_a_short_fuzz_under_sanitizers():
    output = subprocess.check_output([sys.executable, "-m", "tests.kernel.sanitized", "30"], cwd=ROOT, text=True)
    assert "the readers agree" in output


def test_the_kernel_compiles_for_windows_as_standard_c(tmp_path):
    """MSVC has no GNU extensions and no arrays of variable length. The two files left out need Windows's Python."""
    strict = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Wvla", "-pedantic-errors", "-Werror"]
    sources = [path for path in KERNEL.glob("*.c") if path.stem not in ("module", "columns_type")]
    assert len(sources) > 3
    subprocess.run(["x86_64-w64-mingw32-gcc", *strict, "-shared", *sources, "-o", tmp_path / "kernel.dll"], check=True)
    assert (tmp_path / "kernel.dll").read_bytes().startswith(b"MZ")


@pytest.mark.parametrize(
    ("target", "processor", "method"), [("aarch64", 0x0100000C, b"ARMv8"), ("x86_64", 0x01000007, b"SSE4.2")]
)
def test_the_kernel_compiles_and_links_for_macos(tmp_path, target, processor, method):
    """Zig has clang and the headers of macOS. Python's headers are this machine's, whose types have the same sizes."""
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", f"{target}-macos.11.0"]
    flags = ["-O2", "-Wall", "-Werror", "-DPy_LIMITED_API=0x030B0000", "-shared", "-Wl,-undefined,dynamic_lookup"]
    if target == "x86_64":
        flags.append("-mcrc32")  # With plain clang, SSE4.2 includes this. Zig turns it off by name.
    headers = shutil.copytree(sysconfig.get_path("include"), tmp_path / "include")
    # Debian's pyconfig.h only chooses between the files of the Linux architectures.
    debian_config = Path(
        "/usr/include", sysconfig.get_config_var("MULTIARCH"), f"python{sysconfig.get_python_version()}"
    )
    if sys.base_prefix == "/usr" and debian_config.is_dir():
        shutil.copy(debian_config / "pyconfig.h", headers)
    library = tmp_path / "_native.abi3.so"
    subprocess.run([*compiler, *flags, "-isystem", headers, *KERNEL.glob("*.c"), "-o", library], check=True)
    data = library.read_bytes()
    assert struct.unpack_from("<II", data) == (0xFEEDFACF, processor)  # The header of a 64-bit Mach-O file.
    assert b"_PyInit__native" in data and method in data
