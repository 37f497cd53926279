"""Hands cases to a child process, and starts a new child when one dies or has run many cases."""

import json
import os
import shutil
import signal
import subprocess
import sys

from tests.support.places import ROOT

_CASES_PER_CHILD = 150  # A command expects to exit when it is done, so what it loaded stays in memory.
# The memory limit is on address space. By default, each thread reserves a lot of it that it never uses.
_ENVIRONMENT = {"QT_QPA_PLATFORM": "offscreen", "MALLOC_ARENA_MAX": "2", "OPENBLAS_NUM_THREADS": "1"}
_ENVIRONMENT |= {"ARROW_DEFAULT_MEMORY_POOL": "system", "QT_LOGGING_RULES": "default.warning=false"}


class Runner:
    def __init__(self, home):
        self._home = home
        self._child = None
        self._cases_run = 0

    def fault_of(self, case):
        """Returns a report if the case fails, or else an empty string. The files of a failed case are kept."""
        if not self._child:
            with (self._home / "stderr").open("w") as errors:
                command = [sys.executable, "-m", "tests.fuzzing.child", self._home]
                pipe = subprocess.PIPE
                environment = os.environ | _ENVIRONMENT
                self._child = subprocess.Popen(
                    command, cwd=ROOT, env=environment, stdin=pipe, stdout=pipe, stderr=errors, text=True
                )
        print(case, file=self._child.stdin, flush=True)
        if answer := self._child.stdout.readline():
            fault = json.loads(answer)
        else:
            status = self._child.wait()
            cause = "out of time" if status < 0 and -status == signal.SIGPROF else f"status {status}"
            fault = f"{(self._home / 'stderr').read_text(errors='replace')[-20_000:]}\nThe child ended: {cause}\n"
        self._cases_run += 1
        if fault or self._cases_run >= _CASES_PER_CHILD:
            self.close()
        folder = self._home / case.replace(":", "-")
        if not fault:
            shutil.rmtree(folder)
            return ""
        return f"{fault}Its files are in {folder}. To replay it: {sys.executable} -m tests.fuzzing {case}\n"

    def close(self):
        if self._child:
            with self._child:
                self._child.kill()
        self._child = None
        self._cases_run = 0
