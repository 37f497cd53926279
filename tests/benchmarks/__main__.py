"""Measures every figure in docs/performance.md, and the tool that it is compared with in the same run. Linux only.

python -m tests.benchmarks [PART ...]; the parts are listed below.
"""

import os
import subprocess
import sys

from tests.benchmarks.parts import loading, profiling, sizes, trackers, using
from tests.benchmarks.reporting import misses
from tests.benchmarks.timing import CACHE_HOME
from tests.support.places import ROOT

DEFAULT_PARTS = (
    *(loading.info, using.launch, using.window, using.groups, loading.formulas, using.runs, using.media, using.graph),
    *(using.meshes, using.following, using.alerts, loading.clutter, loading.damage, loading.tables, loading.printed),
    *(trackers.wandb, trackers.mlflow, profiling.profile, profiling.jobs, profiling.debug, profiling.trace),
    *(profiling.ranks, loading.remote, loading.parquet, using.app, using.embeddings),
)
NAMED_PARTS = sizes.large, sizes.billion, sizes.scale, using.endurance

if __name__ == "__main__":
    # An installed copy is already compiled, so compiling must not count as start-up time.
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "tbdesk"], check=True)
    os.environ["XDG_CACHE_HOME"] = str(CACHE_HOME)
    parts = {part.__name__: part for part in (*DEFAULT_PARTS, *NAMED_PARTS)}
    for name in sys.argv[1:] or [part.__name__ for part in DEFAULT_PARTS]:
        parts[name]()
    print("Missed: " + "; ".join(misses) if misses else "Every target is met.")
    sys.exit(bool(misses))
