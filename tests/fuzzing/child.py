"""Runs the cases named on standard input, with limits on memory and time, and prints a line of JSON for each."""

import faulthandler
import json
import os
import random
import signal
import sys
import threading
import traceback
import warnings
from pathlib import Path

from tests.fuzzing import bombs
from tests.fuzzing.corpus import CORPORA, damaged, write_files
from tests.fuzzing.properties import PROPERTIES, check_property

MEMORY = 3 << 30
CPU_SECONDS, BOMB_CPU_SECONDS, WALL_SECONDS = 20, 60, 240
HAS_LIMITS = sys.platform != "win32"  # On Windows, only the wall time is limited.
WINDOW_EVERY = 4  # One seed in four is also opened in the window.


def _stays_within(workspace, folder):
    """A damaged workspace may name any place, such as the whole disk."""
    from tbdesk.storage.stored import StoredFileError
    from tests.support.workspaces import read_workspace

    try:
        return all(source.startswith(f"{folder}{os.sep}") for source in read_workspace(str(workspace)).sources)
    except StoredFileError:
        return True


def run_case(case, home):
    """A case is `corpus:seed`, `property:seed` or the name of a bomb. Seed 0 leaves the files undamaged."""
    from tests.fuzzing import journey

    name, _, seed = case.partition(":")
    rng = random.Random(case)
    logs = home / "logs"
    os.environ.update(XDG_CONFIG_HOME=f"{logs}/config", XDG_CACHE_HOME=f"{home}/cache", XDG_STATE_HOME=f"{home}/state")
    os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(logs / "config")
    if name in PROPERTIES:
        check_property(name, rng, home)
        return
    corpus = (CORPORA | bombs.QUICK | bombs.SLOW)[name]
    write_files(logs, damaged(corpus, rng) if int(seed or 0) else corpus.pack(corpus.files()))
    path = logs / corpus.opened
    uses = corpus.uses.split()
    if seed == "0":
        journey.confirm_valid(path, uses, home)
    elif path.suffix != ".tbdesk" or _stays_within(path, logs):
        journey.without_window(rng, path, uses, home)
        is_for_window = int(seed) % WINDOW_EVERY == 1 if seed else bool(uses)
        if "window" in uses or is_for_window:
            journey.in_window(rng, path, home)


def main(home):
    faulthandler.enable()
    if HAS_LIMITS:
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        faulthandler.register(signal.SIGPROF, chain=True)
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's warnings would reach the user's terminal.
    from tbdesk.app.application import start
    from tbdesk.storage import error_log

    def record_fault(error):
        faults.append("".join(traceback.format_exception(error)))
        return error_log.ErrorReport(repr(error), "", None)

    start()
    error_log.record = record_fault
    sys.excepthook = lambda kind, error, trace: record_fault(error.with_traceback(trace))
    threading.excepthook = sys.unraisablehook = lambda thrown: record_fault(thrown.exc_value)
    for case in map(str.strip, sys.stdin):
        faults = []
        if HAS_LIMITS:
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS if ":" in case else BOMB_CPU_SECONDS)
        faulthandler.dump_traceback_later(WALL_SECONDS, exit=True)
        try:
            run_case(case, home / case.replace(":", "-"))
        except Exception as error:
            record_fault(error)
        print(json.dumps(faults[0] if faults else ""), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
