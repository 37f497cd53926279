"""What pyproject.toml cannot say: the C kernel, and resources/ mapped into the package."""

from pathlib import Path

from setuptools import Extension, find_packages, setup

KERNEL = Path("tbdesk/kernel")

setup(
    packages=[*find_packages(include=["tbdesk*"]), "tbdesk.resources"],
    package_dir={"tbdesk.resources": "resources"},
    package_data={"tbdesk": ["py.typed"], "tbdesk.resources": ["*/*"]},
    include_package_data=False,
    ext_modules=[
        Extension(
            "tbdesk.kernel._native",
            sources=sorted(path.as_posix() for path in KERNEL.glob("*.c")),
            depends=sorted(path.as_posix() for path in KERNEL.glob("*.h")),
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
            optional=True,  # Without a compiler, the Python twin takes over.
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
