import os
import subprocess
import sys


def tbdesk(*arguments, env=None, **options):
    """Runs the real command, with no display."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden} | (env or {})
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 120} | options
    done = subprocess.run([sys.executable, "-m", "tbdesk", *map(str, arguments)], env=environment, **options)
    assert "Traceback" not in done.stderr and "unexpected error" not in done.stderr, done.stderr
    return done
