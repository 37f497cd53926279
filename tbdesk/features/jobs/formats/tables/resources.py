"""The GPUs and CPUs in one of Slurm's lists of resources."""

import math
import re

_TRES = re.compile(r"(?:^|,)gres/gpu(:[^=,]+)?=(\d{1,9})(?=,|$)")
_CPUS = re.compile(r"(?:^|,)cpu=(\d{1,9})(?=,|$)")
_GRES = re.compile(r"(?:^|,)gpu(?::[^:,(]+)?:(\d{1,9})(?=[,(]|$)")


def gpus_in(resources: str) -> float:
    """Returns NaN if the list is empty, or is truncated before the total number of GPUs."""
    resources = resources.strip()
    entries = _TRES.findall(resources)
    if plain := [count for kind, count in entries if not kind]:
        return float(plain[0])  # The entries for each GPU type repeat this total.
    if not resources or resources.endswith("+"):
        return math.nan
    return float(sum(int(count) for _, count in entries) or sum(map(int, _GRES.findall(resources))))


def cpus_in(resources: str) -> float:
    """Returns NaN if the list has no whole entry for CPUs."""
    match = _CPUS.search(resources.strip())
    return float(match[1]) if match else math.nan
