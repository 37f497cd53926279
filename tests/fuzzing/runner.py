"""Hands cases to a child process, and starts another when it has died or grown old."""

import json
import os
import shutil
import signal
import subprocess
import sys

from tests.support.places import ROOT

_CASES_OF_A_CHILD = 150  # A command expects to exit when it is done, so what it loaded stays in memory.
# The cap is on address space, of which each thread would reserve much that it never uses.
_ENVIRONMENT = {"QT_QPA_PLATFORM": "offscreen", "MALLOC_ARENA_MAX": "2", "OPENBLAS_NUM_THREADS": "1"}
_ENVIRONMENT |= {"ARROW_DEFAULT_MEMORY_POOL": "system", "QT_LOGGING_RULES": "default.warning=false"}


class Runner:
    def __init__(self, home):
        self._home, self._child, self._served = home, None, 0

    def fault_of(self, case):
        """Empty if there was none. The files of a case that fails are kept."""
        if not self._child:
            with (self._home / "stderr").open("w") as errors:
                command, pipe = [sys.executable, "-m", "tests.fuzzing.child", self._home], subprocess.PIPE
                environment = os.environ | _ENVIRONMENT
                self._child = subprocess.Popen(
                    command, cwd=ROOT, env=environment, stdin=pipe, stdout=pipe, stderr=errors, text=True
                )
        print(case, file=self._child.stdin, flush=True)
        if answer := self._child.stdout.readline():
            fault = json.loads(answer)
        else:
            cause = "out of time" if (status := self._child.wait()) == -signal.SIGPROF else f"status {status}"
            fault = f"{(self._home / 'stderr').read_text(errors='replace')[-20_000:]}\nThe child ended: {cause}\n"
        self._served += 1
        if fault or self._served >= _CASES_OF_A_CHILD:
            self.close()
        folder = self._home / case.replace(":", "-")
        if not fault:
            shutil.rmtree(folder)
        return fault and f"{fault}Its files are in {folder}. To replay it: {sys.executable} -m tests.fuzzing {case}\n"

    def close(self):
        if self._child:
            with self._child:
                self._child.kill()
        self._child, self._served = None, 0
