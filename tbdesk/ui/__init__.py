"""Widgets, charts and base classes for panels. They run on the GUI thread unless they say otherwise."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"  # Otherwise pyqtgraph prefers PyQt, if that is installed too.
