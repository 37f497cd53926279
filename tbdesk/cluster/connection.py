"""Runs functions on the workers of a Dask cluster, and explains what can go wrong there."""

import logging
import pickle
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from tbdesk import __version__
from tbdesk.loading.threads import call_with_timeout
from tbdesk.loading.timing import Timing
from tbdesk.model.problem import reason
from tbdesk.storage.locations import without_secrets

T = TypeVar("T")

_POLL_SECONDS = 0.5


class ClusterError(Exception):
    """The message is for the user."""


class Cluster:
    """Calls have a time limit, as Dask waits for ever for a server that accepts a connection and then is silent."""

    def __init__(self, client: Any, address: str, timing: Timing, warn: Callable[[str], None]) -> None:
        self._client = client
        self._address = address
        self._timing = timing
        self._warn = warn

    def require_same_python(self) -> None:
        """The entry point is sent as bytecode, which another version of Python cannot run."""
        with self._explained():
            versions = call_with_timeout(self._timing.give_up, self._client.get_versions)
        ours = f"{sys.version_info.major}.{sys.version_info.minor}"
        for name, found in {"the scheduler": versions["scheduler"], **versions["workers"]}.items():
            theirs = ".".join(str(found["host"]["python"]).split(".")[:2])
            if theirs != ours:
                raise ClusterError(f"{name} has Python {theirs}, but this is Python {ours}; Dask needs the same on all")

    def threads(self) -> int:
        """Returns how many tasks can run at once now."""
        with self._explained():
            return sum(call_with_timeout(self._timing.give_up, self._client.nthreads).values())

    def run(self, tasks: Sequence[Callable[[], T]], report: Callable[[int, int], None]) -> list[T]:
        """Returns the results in order. A task may be run more than once. Raises ClusterError."""
        if not tasks:
            return []
        results: dict[int, T] = {}
        with self._explained():
            payloads = [pickle.dumps(task) for task in tasks]
            futures = self._client.map(_entry_point(), payloads, version=__version__, pure=False)
            for number, answer in self._answers(dict(enumerate(futures))):
                if isinstance(answer, str):
                    raise ClusterError(answer)
                results[number] = pickle.loads(answer)
                report(len(results), len(tasks))
        return [results[number] for number in range(len(tasks))]

    def _answers(self, pending: dict[int, Any]) -> Iterator[tuple[int, bytes | str]]:
        from distributed import wait

        had_workers_at = time.monotonic()
        has_warned = False
        while pending:
            with suppress(TimeoutError):
                wait(list(pending.values()), _POLL_SECONDS, "FIRST_COMPLETED")
            for number in [number for number, future in pending.items() if future.done()]:
                try:
                    answer = pending[number].result(20 * _POLL_SECONDS)
                except TimeoutError:  # The worker may have died since, with the result.
                    break
                pending.pop(number).release()
                yield number, answer
            if self.threads():
                had_workers_at = time.monotonic()
            elif pending and time.monotonic() - had_workers_at > self._timing.give_up:
                raise ClusterError(f"the scheduler at {self._address} has no workers")
            elif pending and not has_warned:
                has_warned = True
                self._warn(f"the scheduler at {self._address} has no workers; waiting for one")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except ClusterError:
            raise
        except KilledWorker:
            raise ClusterError("several workers died on the same logs; they may need more memory") from None
        except Exception as error:
            # Dask has many errors for a lost connection, and they differ between its versions.
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise ClusterError(f"the scheduler at {self._address} has stopped answering") from None
            raise ClusterError(f"the cluster at {self._address} failed: {reason(error)}") from None


@contextmanager
def connected(address: str, timing: Timing, warn: Callable[[str], None]) -> Iterator[Cluster]:
    """Leaving the block cancels the tasks that have not begun. Raises ClusterError."""
    try:
        from distributed import Client
    except ImportError:
        if getattr(sys, "frozen", False):
            raise ClusterError("Dask is not part of the packaged app; install tbdesk with pip to use it") from None
        command = "pip install distributed"
        raise ClusterError(f"--scheduler needs the optional extra `dask`; add it with: {command}") from None
    shown = without_secrets(address)
    connect = partial(Client, address, timeout=timing.silent, name="tbdesk")
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)  # It would print tracebacks.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Most are about the versions of libraries that do not matter here.
        try:
            client = call_with_timeout(2 * timing.silent, connect)
        except (ValueError, TypeError) as error:
            raise ClusterError(f"{shown} cannot be used as a scheduler's address: {reason(error)}") from None
        except Exception as error:
            cause = "" if isinstance(error, OSError) else f": {reason(error)}"
            raise ClusterError(f"no Dask scheduler answers at {shown}{cause}") from None
        try:
            cluster = Cluster(client, shown, timing, warn)
            cluster.require_same_python()
            yield cluster
        finally:
            with suppress(Exception):
                call_with_timeout(timing.silent, client.close)


def _entry_point() -> Callable[[bytes, str], bytes | str]:
    """A nested function is sent with its code. So the scheduler needs no tbdesk, and a worker can say it has none."""

    def tbdesk_export(payload: bytes, version: str) -> bytes | str:
        from distributed import get_worker

        worker = f"the worker {get_worker().address}"
        try:
            import tbdesk

            if (installed := getattr(tbdesk, "__version__", "of no version")) != version:
                return f"{worker} has tbdesk {installed}; install tbdesk {version} on every worker"
            from tbdesk.cluster.tasks import answer_to

            return answer_to(payload, worker)
        except ImportError as error:
            return f"{worker} lacks {error.name or error}; install tbdesk {version} and its extras on every worker"

    return tbdesk_export
