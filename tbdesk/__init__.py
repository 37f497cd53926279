"""A desktop workbench for machine-learning logs. Importing it loads neither Qt nor pandas."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tbdesk.logs import Logs, load
    from tbdesk.model.problem import Problem

__version__ = "0.1.0"
__all__ = ["Logs", "Problem", "__version__", "load"]

_MODULE_OF = {"Logs": "tbdesk.logs", "load": "tbdesk.logs", "Problem": "tbdesk.model.problem"}


def __getattr__(name: str) -> object:
    # Import lazily: every command and every writer imports this package first, and most need none of these names.
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'tbdesk' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_MODULE_OF[name]), name)
