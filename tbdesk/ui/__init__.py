"""The window. Nothing else imports Qt. All of it runs on the GUI thread unless it says otherwise."""

import os

os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"  # It would prefer PyQt, where that is installed too.
