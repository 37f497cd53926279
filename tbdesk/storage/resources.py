"""Where the program's own icons, styles and scripts are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The resources are inside the package when it is installed, and beside it in a checkout.
RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"
