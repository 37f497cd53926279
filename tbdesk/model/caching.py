"""Caches a result for as long as the immutable data that it was computed from exists."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Data = TypeVar("Data")
T = TypeVar("T")


def cached_per_object(compute: Callable[[Data], T]) -> Callable[[Data], T]:
    """Any thread may call the cached function. A result must not refer to its argument, or neither is ever freed."""
    results: WeakKeyDictionary[Data, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(data: Data) -> T:
        if data not in results:
            results[data] = compute(data)
        return results[data]

    return cached
