"""The factor by which the generators multiply the usual size of their logs."""

import os

SCALE = int(os.environ.get("TBDESK_BENCH_SCALE", "1"))
