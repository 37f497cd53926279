"""Takes damaged files of every format through the commands, the Python API and the window, and checks properties.

python -m tests.fuzzing SECONDS [FIRST_SEED [CORPUS_OR_PROPERTY ...]]
python -m tests.fuzzing CASE ...    such as `sacct:17` or `bomb-zip`
"""

import itertools
import random
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.fuzzing.corpus import CORPORA
from tests.fuzzing.properties import PROPERTIES
from tests.fuzzing.runner import Runner


def cases_for(seconds, first=None, *names):
    deadline = time.monotonic() + float(seconds)
    first = int(first or random.randrange(10**6))
    print(f"Parsers: from seed {first}", flush=True)
    cases = (f"{name}:{seed}" for seed in itertools.count(first) for name in names or CORPORA | PROPERTIES)
    return itertools.takewhile(lambda case: time.monotonic() < deadline, cases)


def main(arguments):
    home = Path(tempfile.mkdtemp(prefix="tbdesk-fuzz-"))
    cases = cases_for(*arguments) if arguments[0].isdigit() else arguments
    failed = []
    count = 0
    with closing(Runner(home)) as runner:
        for case in cases:
            count += 1
            if fault := runner.fault_of(case):
                failed.append(case)
                print(f"==== {case}\n{fault}", flush=True)
    print(f"Parsers: {count:,} cases, {len(failed):,} failed", *failed)
    if not failed:
        shutil.rmtree(home)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
