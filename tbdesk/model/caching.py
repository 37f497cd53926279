"""Results that live as long as the immutable data that they come from."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Data = TypeVar("Data")
T = TypeVar("T")


def once_for_each(compute: Callable[[Data], T]) -> Callable[[Data], T]:
    """Any thread may call the result. What `compute` returns must not refer to its argument."""
    results: WeakKeyDictionary[Data, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(data: Data) -> T:
        if data not in results:
            results[data] = compute(data)
        return results[data]

    return cached
