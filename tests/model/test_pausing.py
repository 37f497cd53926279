import threading
import time

import pytest

from tbdesk.model.pausing import finish, on_worker


def test_work_that_takes_turns_stops_by_itself_until_the_caller_waits_again():
    pieces, has_closed = [], threading.Event()

    def endless():
        try:
            while True:
                pieces.append(None)
                yield
        finally:
            has_closed.set()

    waiting = on_worker(endless(), takes_turns=True)
    next(waiting)
    count = -1
    while count != len(pieces) or not count:  # This never ends if the worker does not stop.
        count = len(pieces)
        time.sleep(0.03)
    while len(pieces) == count:
        next(waiting)
    waiting.close()
    del waiting
    assert has_closed.wait(30)


@pytest.mark.parametrize("takes_turns", [False, True])
def test_a_worker_returns_its_result_or_raises_its_error(takes_turns):
    def work(divisor):
        for _ in range(5):
            time.sleep(0.004)
            yield
        return 6 / divisor

    assert finish(on_worker(work(2), takes_turns)) == 3
    with pytest.raises(ZeroDivisionError):
        finish(on_worker(work(0), takes_turns))
