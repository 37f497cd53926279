"""Prints the moment at which the first chart has been painted: `launch bare`, or `launch PATH` for tbdesk.

`launch all PATH` waits until everything is loaded and drawn, and prints that moment and the peak MB.
"""

import builtins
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


def when_canvas_is_defined(change):
    """Importing the class here would change the order of the imports, and with it the time of the launch."""
    build_class = builtins.__build_class__

    def build(body, name, *bases, **options):
        built = build_class(body, name, *bases, **options)
        if (name, built.__module__) == ("Canvas", "tbdesk.ui.charts.canvas"):
            builtins.__build_class__ = build_class
            change(built)
        return built

    builtins.__build_class__ = build


def run_tbdesk(after_paint):
    def watch_paints(canvas_class):
        paint = canvas_class.paintEvent

        def paint_and_tell(canvas, event):
            paint(canvas, event)
            after_paint(canvas)

        canvas_class.paintEvent = paint_and_tell

    when_canvas_is_defined(watch_paints)
    from tbdesk import cli

    cli.main()


def until_the_first_chart():
    run_tbdesk(lambda canvas: canvas.figure and canvas.figure.layers and stop())


def until_all_is_drawn():
    def stop_if_done(canvas):
        context = canvas.group.context
        is_drawn = canvas.group.scheduler.idle and context.gui_steps.idle and canvas.figure
        if is_drawn and not context.snapshot.loading:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
            print(json.dumps([time.monotonic(), peak, sum(run.points for run in context.snapshot.runs)]), flush=True)
            os._exit(0)

    def watch(canvas):
        from PySide6.QtCore import QTimer

        if not hasattr(canvas, "watch"):
            canvas.watch = QTimer(canvas, interval=20, timeout=lambda: stop_if_done(canvas))
            canvas.watch.start()

    del sys.argv[1]
    run_tbdesk(watch)


if __name__ == "__main__":
    if sys.argv[1] == "bare":
        bare()
    elif sys.argv[1] == "all":
        until_all_is_drawn()
    else:
        until_the_first_chart()
