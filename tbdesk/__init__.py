"""A desktop workbench for machine-learning logs. Importing it loads neither Qt nor pandas."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tbdesk.logs import Logs, load
    from tbdesk.logs.plotting import Plot
    from tbdesk.logs.window import show
    from tbdesk.model.problem import Problem

__version__ = "0.1.0"
__all__ = ["Logs", "Plot", "Problem", "__version__", "load", "show"]

_MODULE_OF = {
    "Logs": "tbdesk.logs",
    "load": "tbdesk.logs",
    "Plot": "tbdesk.logs.plotting",
    "Problem": "tbdesk.model.problem",
    "show": "tbdesk.logs.window",
}


def __getattr__(name: str) -> object:
    # Import lazily: every command and every writer imports this package first, and most need none of these names.
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'tbdesk' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_MODULE_OF[name]), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
