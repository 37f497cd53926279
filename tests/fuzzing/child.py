"""Runs the cases that come on standard input, under caps on memory and time, and answers each with a line of JSON."""

import faulthandler
import json
import os
import random
import resource
import signal
import sys
import threading
import traceback
import warnings
from pathlib import Path

from tests.fuzzing import bombs
from tests.fuzzing.corpus import CORPORA, damaged, write_files

MEMORY = 3 << 30
CPU_SECONDS, CPU_SECONDS_OF_A_BOMB, WALL_SECONDS = 20, 60, 240
ONE_IN_THE_WINDOW = 4


def _stays_within(workspace, folder):
    """A damaged workspace may name any place, such as the whole disk."""
    from tbdesk.storage.stored import StoredFileError
    from tests.support.workspaces import read_workspace

    try:
        return all(source.startswith(f"{folder}/") for source in read_workspace(str(workspace)).sources)
    except StoredFileError:
        return True


def run_case(case, home):
    """`corpus:seed`, of which seed 0 is undamaged; or the name of a bomb."""
    from tests.fuzzing import journey

    name, _, seed = case.partition(":")
    corpus, rng, logs = (CORPORA | bombs.QUICK | bombs.SLOW)[name], random.Random(case), home / "logs"
    write_files(logs, damaged(corpus, rng) if int(seed or 0) else corpus.pack(corpus.files()))
    os.environ.update(XDG_CONFIG_HOME=f"{logs}/config", XDG_CACHE_HOME=f"{home}/cache", XDG_STATE_HOME=f"{home}/state")
    path, uses = logs / corpus.opened, corpus.uses.split()
    if seed == "0":
        journey.confirm_sound(path, uses, home)
    elif path.suffix != ".tbdesk" or _stays_within(path, logs):
        journey.without_window(rng, path, uses, home)
        if "window" in uses or (int(seed) % ONE_IN_THE_WINDOW == 1 if seed else uses):
            journey.in_window(rng, path, home)


def main(home):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's would reach the user's terminal.
    from tbdesk.app.application import start
    from tbdesk.storage import error_log

    def note(error):
        faults.append("".join(traceback.format_exception(error)))
        return error_log.ErrorReport(repr(error), "", None)

    start()
    error_log.record = note
    sys.excepthook = lambda kind, error, trace: note(error.with_traceback(trace))
    threading.excepthook = sys.unraisablehook = lambda thrown: note(thrown.exc_value)
    for case in map(str.strip, sys.stdin):
        faults = []
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS if ":" in case else CPU_SECONDS_OF_A_BOMB)
        faulthandler.dump_traceback_later(WALL_SECONDS, exit=True)
        try:
            run_case(case, home / case.replace(":", "-"))
        except Exception as error:
            note(error)
        print(json.dumps(faults[0] if faults else ""), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
