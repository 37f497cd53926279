"""Prints the moment at which the first chart has been painted: `launch bare`, or `launch PATH` for tbdesk.

`launch all PATH` waits until everything is loaded and drawn, and prints that moment and the peak MB.
"""

import json
import os
import resource
import sys
import time


def stop():
    print(time.monotonic(), flush=True)
    os._exit(0)


def bare():
    import pyqtgraph

    class Plot(pyqtgraph.PlotWidget):
        def paintEvent(self, event):
            super().paintEvent(event)
            stop()

    application, plot = pyqtgraph.mkQApp(), Plot()
    plot.plot([1, 2, 3])
    plot.show()
    application.exec()


def tbdesk():
    from tbdesk import cli
    from tbdesk.ui.charts.canvas import Canvas

    paint = Canvas.paintEvent

    def paint_and_stop(canvas, event):
        paint(canvas, event)
        if canvas.figure and canvas.figure.layers:
            stop()

    Canvas.paintEvent = paint_and_stop
    cli.main()


def until_all_is_drawn():
    from tbdesk import cli
    from tbdesk.ui.charts.canvas import Canvas

    paint = Canvas.paintEvent

    def stop_if_done(canvas):
        context = canvas.group.context
        is_drawn = canvas.group.scheduler.idle and context.gui_steps.idle and canvas.figure
        if is_drawn and not context.snapshot.loading:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
            print(json.dumps([time.monotonic(), peak, sum(run.points for run in context.snapshot.runs)]), flush=True)
            os._exit(0)

    def paint_and_watch(canvas, event):
        from PySide6.QtCore import QTimer

        paint(canvas, event)
        if not hasattr(canvas, "watch"):
            canvas.watch = QTimer(canvas, interval=20, timeout=lambda: stop_if_done(canvas))
            canvas.watch.start()

    Canvas.paintEvent = paint_and_watch
    del sys.argv[1]
    cli.main()


if __name__ == "__main__":
    if sys.argv[1] == "bare":
        bare()
    elif sys.argv[1] == "all":
        until_all_is_drawn()
    else:
        tbdesk()
