"""How many times their usual size the generators make their logs."""

import os

SCALE = int(os.environ.get("TBDESK_BENCH_SCALE", "1"))
