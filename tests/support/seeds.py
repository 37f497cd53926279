import pytest


def seeds(count, default):
    """Seeds for `parametrize`. `make test` runs the first `default` of them, and `make test-all` runs all."""
    return [seed if seed < default else pytest.param(seed, marks=pytest.mark.slow) for seed in range(count)]
