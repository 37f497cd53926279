"""Runs tests.kernel.fuzzing against a kernel built with AddressSanitizer and UBSan.

python -m tests.kernel.sanitized SECONDS [FIRST_SEED]
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
FLAGS = "-O1 -g -Wall -Wextra -Werror -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"


def main():
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(ROOT / "tbdesk", Path(folder, "tbdesk"), ignore=shutil.ignore_patterns("*.so"))
        build = ["gcc", *FLAGS.split(), "-shared", "-fPIC", "-DPy_LIMITED_API=0x030B0000"]
        build += ["-I", sysconfig.get_path("include"), *package.glob("kernel/*.c")]
        subprocess.run([*build, "-o", package / "kernel" / "_native.abi3.so"], check=True)
        # Preload the C++ runtime too, or the sanitizer fails at the first exception that NumPy throws.
        runtimes = [subprocess.getoutput(f"gcc -print-file-name={name}") for name in ("libasan.so", "libstdc++.so.6")]
        environment = {
            "LD_PRELOAD": " ".join(runtimes),
            "ASAN_OPTIONS": "detect_leaks=0",  # The interpreter never frees much of its own memory.
            "PYTHONMALLOC": "malloc",
            "PYTHONPATH": str(ROOT),
        }
        check = f"import tbdesk.kernel._native as built; assert built.__file__.startswith({folder!r})"
        code = f"{check}; import sys, tests.kernel.fuzzing as fuzzing; fuzzing.main(*sys.argv[1:])"
        return subprocess.call([sys.executable, "-c", code, *sys.argv[1:]], cwd=folder, env=os.environ | environment)


if __name__ == "__main__":
    sys.exit(main())
