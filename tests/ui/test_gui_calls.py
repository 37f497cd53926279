import threading

from PySide6.QtCore import QObject
from shiboken6 import Shiboken

from tbdesk.ui.tasks import TaskQueue


def test_a_result_is_delivered_on_the_gui_thread_unless_its_queue_was_deleted(qtbot):
    kept, closed = QObject(), QObject()
    queues, results = {"closed": TaskQueue(closed), "kept": TaskQueue(kept)}, []

    def report():
        for name, queue in queues.items():
            queue.call(lambda name=name: results.append((name, threading.current_thread())))

    for is_deleted_first in (False, True):
        thread = threading.Thread(target=report)
        thread.start()
        thread.join()
        if not is_deleted_first:
            Shiboken.delete(closed)
    qtbot.waitUntil(lambda: len(results) >= 2)
    assert results == [("kept", threading.main_thread())] * 2


def test_a_paused_queue_runs_its_tasks_when_it_is_finished(qtbot):
    owner, has_run = QObject(), threading.Event()
    queue = TaskQueue(owner)
    queue.pause(1000)
    queue.run(has_run.set, print, print)
    assert not has_run.wait(0.1)
    queue.finish()
    assert has_run.is_set()
