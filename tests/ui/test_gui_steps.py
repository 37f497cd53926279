import threading
import time
from functools import partial

import pytest
from PySide6.QtWidgets import QApplication

from tbdesk.ui import gui_steps
from tbdesk.ui.charts.grid_layout import GridLayout
from tbdesk.workspace.charts import ChartSize
from tests.support.reading import new_session
from tests.support.window import TIMEOUT_MILLISECONDS


def test_each_step_runs_in_a_separate_pass_of_the_event_loop(application):
    queue = gui_steps.GuiStepQueue(None)
    done = []
    first, second = partial(done.append, 1), partial(done.append, 2)
    for step in (first, second, first):
        queue.enqueue(step)
    seen = []
    while not queue.idle:
        time.sleep(0.01)
        QApplication.processEvents()
        seen.append([*done])
    assert [1] in seen
    assert done == [1, 2]


def test_a_step_that_raises_does_not_block_the_next(application, qtbot):
    queue = gui_steps.GuiStepQueue(None)
    done = []
    queue.enqueue(lambda: 1 / 0)
    queue.enqueue(lambda: done.append(1))
    with qtbot.captureExceptions() as raised:
        qtbot.waitUntil(lambda: done == [1], timeout=TIMEOUT_MILLISECONDS)
    assert [kind for kind, *_ in raised] == [ZeroDivisionError]


@pytest.mark.parametrize("end", ["catches up", "is closing", "is blocked"])
def test_other_threads_wait_for_a_window_that_is_behind(application, qtbot, end):
    backpressure = gui_steps.GuiBackpressure(None, late_seconds=1000, blocked_seconds=1000)
    backpressure.wait_for_gui()  # This only asks. It must not wait, however slow the machine is.
    backpressure.late_seconds = 0.004
    time.sleep(0.03)
    worker = threading.Thread(target=backpressure.wait_for_gui, daemon=True)
    worker.start()
    worker.join(0.05)
    assert worker.is_alive()
    if end == "catches up":
        qtbot.waitUntil(lambda: not worker.is_alive(), timeout=TIMEOUT_MILLISECONDS)
    elif end == "is closing":
        backpressure.stop()
    else:
        backpressure.blocked_seconds = 0.05
    worker.join(30)
    assert not worker.is_alive()


def test_workers_read_nothing_while_they_wait_for_the_gui(logs):
    gui_caught_up = threading.Event()
    session = new_session(wait_for_gui=gui_caught_up.wait)
    session.open([str(logs)])
    for _ in range(5):
        session.advance(0.02)
    assert not session.snapshot().runs
    gui_caught_up.set()
    assert [run.points for run in session.finish().runs] == [303] * 3


@pytest.mark.parametrize("count", [1, 3, 7])
def test_giving_a_chart_the_default_size_does_not_change_the_layout(count):
    sections = [("a", [f"a/{number}" for number in range(count)])]
    plain, sized = (GridLayout(sections, (), 1000, 800, 30, sizes=sizes) for sizes in ({}, {"a/0": ChartSize()}))
    assert plain.rows == sized.rows
